find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
fleetprof_join_by_folder(support_sources)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC fleetprof_import GTest::gmock GTest::gtest_main)
target_precompile_headers(test_support PRIVATE ${FLEETPROF_COMMON_HEADERS} <gmock/gmock.h>)

add_custom_target(unit_tests)

# One program for each layer, from the folder of its name.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cc)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE layers)
list(REMOVE_DUPLICATES layers)
if(FLEETPROF_SANITIZE STREQUAL "thread")
  # Debian's gRPC is not instrumented, so TSan raises false alarms inside it.
  list(REMOVE_ITEM layers capture run server watch)
endif()

foreach(layer IN LISTS layers)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cc)
  fleetprof_join_by_folder(sources)
  add_executable(${layer}_test ${sources})
  target_link_libraries(${layer}_test PRIVATE fleetprof_${layer} test_support)
  target_precompile_headers(${layer}_test REUSE_FROM test_support)
  add_test(NAME ${layer} COMMAND ${layer}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${layer} PROPERTIES TIMEOUT 600 ENVIRONMENT
                                           XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
  add_dependencies(unit_tests ${layer}_test)
endforeach()

# The analysis is judged by the findings that follow from it.
target_link_libraries(analysis_test PRIVATE fleetprof_present)
target_link_libraries(tracer_test PRIVATE fleetprof_present)
# The servers are tested with the client, which leaves the tracer's own tests free of gRPC.
if(TARGET capture_test)
  target_link_libraries(capture_test PRIVATE fleetprof_tracer)
  target_link_libraries(run_test PRIVATE fleetprof_capture)
endif()
# The decoder is held to protobuf's own parser.
find_package(Protobuf REQUIRED)
target_link_libraries(import_test PRIVATE protobuf::libprotobuf)
