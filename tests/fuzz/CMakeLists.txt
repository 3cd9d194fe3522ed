# libFuzzer comes with Clang, and the fuzzers use one thread.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR FLEETPROF_SANITIZE STREQUAL "thread")
  return()
endif()

file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.cc)
fleetprof_join_by_folder(harness_sources)
add_library(fuzz_harness STATIC ${harness_sources})
target_include_directories(fuzz_harness PUBLIC .)
target_link_libraries(fuzz_harness PUBLIC fleetprof_server test_support)
target_link_options(fuzz_harness PUBLIC -fsanitize=fuzzer LINKER:--undefined=LLVMFuzzerTestOneInput)

add_custom_target(fuzzers)
add_dependencies(unit_tests fuzzers)

# fleetprof_fuzzer(NAME RUNS) makes the program NAME_fuzz, and a test that tries RUNS inputs.
#
# Only the fuzz preset records coverage. Elsewhere nothing that the code does feeds back into the
# choice of inputs, so the test tries the same ones each time, whatever the addresses and the clock.
function(fleetprof_fuzzer name runs)
  add_executable(${name}_fuzz ${name}_fuzz.cc)
  target_link_libraries(${name}_fuzz PRIVATE fuzz_harness)
  add_dependencies(fuzzers ${name}_fuzz)
  add_test(NAME ${name}_fuzz COMMAND ${name}_fuzz -seed=1 -runs=${runs} -use_cmp=0 -timeout=300)
  set_tests_properties(${name}_fuzz PROPERTIES TIMEOUT 600)
endfunction()

fleetprof_fuzzer(xspace 250)
fleetprof_fuzzer(chrome 300)
fleetprof_fuzzer(hlo 600)
fleetprof_fuzzer(riegeli 500)
fleetprof_fuzzer(archive 1000)
fleetprof_fuzzer(stored 150)
fleetprof_fuzzer(store 1500)
fleetprof_fuzzer(text 20000)

find_library(BROTLI_ENCODER brotlienc REQUIRED)
target_link_libraries(text_fuzz PRIVATE fleetprof_run)
target_link_libraries(riegeli_fuzz PRIVATE ${BROTLI_ENCODER})

# Optimising these would double the time to build, and inputs spend little of theirs there.
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "fuzzer-no-link")
  get_directory_property(own_targets BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM own_targets fuzzers)
  foreach(target IN ITEMS fleetprof_query fleetprof_capture fleetprof_deploy fleetprof_server
                          test_support ${own_targets})
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
endif()
