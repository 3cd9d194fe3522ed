fleetprof_layer(table fleetprof_base nlohmann_json::nlohmann_json)
