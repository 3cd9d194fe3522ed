fleetprof_layer(table fleetprof_base)
