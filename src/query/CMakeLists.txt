find_package(SQLite3 REQUIRED)
fleetprof_layer(query fleetprof_catalog SQLite::SQLite3)
