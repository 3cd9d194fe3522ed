fleetprof_layer(base absl::status absl::statusor absl::flat_hash_map absl::flat_hash_set
                absl::time fmt::fmt Threads::Threads)
