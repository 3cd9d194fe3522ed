fleetprof_layer(cli fleetprof_capture fleetprof_deploy fleetprof_run fleetprof_server fleetprof_table)
set_source_files_properties(${PROJECT_BINARY_DIR}/unity/src_cli.cc
                            PROPERTIES COMPILE_DEFINITIONS FLEETPROF_VERSION="${PROJECT_VERSION}")

add_executable(fleetprof main.cc)
target_link_libraries(fleetprof PRIVATE fleetprof_cli)
include(${PROJECT_SOURCE_DIR}/cmake/StaticLibraries.cmake)
fleetprof_link_statically(fleetprof)
set_target_properties(fleetprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Where a package keeps the libraries. Unlike a RUNPATH, an RPATH also holds for the libraries' own
# needs, and comes before LD_LIBRARY_PATH, where conda may have put an older libstdc++.
set_target_properties(fleetprof PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/fleetprof"
                                           INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
target_link_options(fleetprof PRIVATE LINKER:--disable-new-dtags)
add_custom_command(TARGET fleetprof POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink fleetprof
                                                       ${PROJECT_BINARY_DIR}/xprofiler)

include(GNUInstallDirs)
install(TARGETS fleetprof)
install(FILES ${PROJECT_BINARY_DIR}/xprofiler TYPE BIN)
