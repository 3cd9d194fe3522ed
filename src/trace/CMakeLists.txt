fleetprof_layer(trace fleetprof_base)
