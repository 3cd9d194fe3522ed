fleetprof_layer(model fleetprof_base)
