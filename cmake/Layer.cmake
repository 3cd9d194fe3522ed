# fleetprof_layer(NAME [LIBRARY...]) makes the static library fleetprof_NAME from every source
# under the calling folder, linked against the given libraries.
function(fleetprof_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(fleetprof_${name} STATIC ${sources})
  target_include_directories(fleetprof_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src
                                                      ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(fleetprof_${name} PUBLIC ${ARGN})
endfunction()
