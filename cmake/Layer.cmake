set(FLEETPROF_COMMON_HEADERS
    <algorithm> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <set> <span> <string> <thread> <variant> <vector>
    <absl/container/flat_hash_map.h> <absl/status/statusor.h> <fmt/format.h>)

set(FLEETPROF_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
                                  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# fleetprof_layer(NAME [LIBRARY...]) makes the static library fleetprof_NAME from every source
# under the calling folder, linked against the given libraries.
function(fleetprof_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  fleetprof_join_by_folder(sources)
  add_library(fleetprof_${name} STATIC ${sources})
  target_include_directories(fleetprof_${name} PUBLIC ${FLEETPROF_INCLUDE_DIRECTORIES})
  target_link_libraries(fleetprof_${name} PUBLIC ${ARGN})
  if(NOT name STREQUAL "base")
    target_precompile_headers(fleetprof_${name} REUSE_FROM fleetprof_base)
  endif()
endfunction()
