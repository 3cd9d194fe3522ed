find_package(PkgConfig REQUIRED)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)

fleetprof_layer(capture fleetprof_store fleetprof_proto PkgConfig::GRPC)
add_library(fleetprof::capture ALIAS fleetprof_capture)
