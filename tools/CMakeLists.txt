# The C++ programs of the tests and the benchmarks.
add_executable(tracer_hosts workers/tracer_hosts.cc)
target_link_libraries(tracer_hosts PRIVATE fleetprof::tracer)

add_library(slow_mount MODULE bench/slow_mount.cc)
target_link_libraries(slow_mount PRIVATE ${CMAKE_DL_LIBS})

# Only `make bench` installs Google Benchmark.
add_executable(tracer_costs EXCLUDE_FROM_ALL bench/tracer_costs.cc)
target_link_libraries(tracer_costs PRIVATE fleetprof::tracer benchmark)

add_custom_target(bench_programs)
add_dependencies(bench_programs tracer_costs)
foreach(name IN ITEMS bare_decode repeat_profile)
  add_executable(${name} EXCLUDE_FROM_ALL bench/${name}.cc)
  target_link_libraries(${name} PRIVATE fleetprof_import)
  add_dependencies(bench_programs ${name})
endforeach()

# It is built as a project of its own. This gives the linters its compile commands.
file(GLOB outside_sources ${PROJECT_SOURCE_DIR}/tests/e2e/outside/*.cc)
add_executable(outside EXCLUDE_FROM_ALL ${outside_sources})
target_link_libraries(outside PRIVATE fleetprof::tracer fleetprof::capture)
