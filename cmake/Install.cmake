# The two libraries and their headers, for find_package(fleetprof).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/fleetprof)

set_target_properties(fleetprof_tracer PROPERTIES EXPORT_NAME tracer)
set_target_properties(fleetprof_capture PROPERTIES EXPORT_NAME capture)
set_target_properties(fleetprof_base PROPERTIES EXPORT_NAME private_base)
set_target_properties(fleetprof_proto PROPERTIES EXPORT_NAME private_proto)
target_compile_features(fleetprof_tracer INTERFACE cxx_std_20)
target_compile_features(fleetprof_capture INTERFACE cxx_std_20)

install(TARGETS fleetprof_tracer fleetprof_capture fleetprof_base fleetprof_proto
        EXPORT fleetprof-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/fleetprof TYPE INCLUDE)
install(EXPORT fleetprof-targets NAMESPACE fleetprof:: DESTINATION ${package_directory})

write_basic_package_version_file(fleetprof-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/fleetprof-config.cmake ${PROJECT_BINARY_DIR}/fleetprof-config-version.cmake
        DESTINATION ${package_directory})
