# find_package(fleetprof) gives the targets fleetprof::tracer and fleetprof::capture.
include(CMakeFindDependencyMacro)

find_dependency(Threads)
find_dependency(absl)
find_dependency(fmt)
find_dependency(Protobuf)
find_dependency(PkgConfig)
pkg_check_modules(FLEETPROF_GRPC QUIET IMPORTED_TARGET grpc++)
if(NOT FLEETPROF_GRPC_FOUND)
  set(fleetprof_FOUND FALSE)
  set(fleetprof_NOT_FOUND_MESSAGE "pkg-config does not find grpc++: install libgrpc++-dev")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/fleetprof-targets.cmake)
