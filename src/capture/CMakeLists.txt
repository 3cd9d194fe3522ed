find_package(PkgConfig REQUIRED)
pkg_check_modules(FLEETPROF_GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)

# What include/fleetprof offers is in client/, which does not reach the stores, so its users need
# none of their libraries.
fleetprof_layer(capture $<BUILD_INTERFACE:fleetprof_import> fleetprof_base fleetprof_proto
                PkgConfig::FLEETPROF_GRPC)
add_library(fleetprof::capture ALIAS fleetprof_capture)
