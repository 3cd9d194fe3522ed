find_package(SQLite3 REQUIRED)
fleetprof_layer(query fleetprof_session SQLite::SQLite3)
