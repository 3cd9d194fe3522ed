fleetprof_layer(hlo fleetprof_base)
