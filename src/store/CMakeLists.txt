fleetprof_layer(store fleetprof_base)
