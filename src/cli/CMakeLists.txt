fleetprof_layer(cli fleetprof_capture fleetprof_fleet fleetprof_server fleetprof_table)
set_source_files_properties(parser.cc ${PROJECT_BINARY_DIR}/unity/src_cli.cc
                            PROPERTIES COMPILE_DEFINITIONS FLEETPROF_VERSION="${PROJECT_VERSION}")

add_executable(fleetprof main.cc)
target_link_libraries(fleetprof PRIVATE fleetprof_cli)
include(${PROJECT_SOURCE_DIR}/cmake/StaticLibraries.cmake)
fleetprof_link_statically(fleetprof)
set_target_properties(fleetprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_command(TARGET fleetprof POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink fleetprof
                                                       ${PROJECT_BINARY_DIR}/xprofiler)

include(GNUInstallDirs)
install(TARGETS fleetprof)
install(FILES ${PROJECT_BINARY_DIR}/xprofiler TYPE BIN)
