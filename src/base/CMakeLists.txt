fleetprof_layer(base absl::status absl::statusor absl::flat_hash_map absl::flat_hash_set
                absl::strings absl::time fmt::fmt Threads::Threads)

# Parsing these is more than half of a typical file's compile time. Every layer reuses the result.
target_precompile_headers(fleetprof_base PRIVATE ${FLEETPROF_COMMON_HEADERS})
