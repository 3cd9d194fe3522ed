# A user's project, which test_tracer.py builds against an installed fleetprof.
cmake_minimum_required(VERSION 3.25)
project(outside CXX)

find_package(fleetprof 0.1 REQUIRED)

add_library(loader SHARED loader.cc)
target_link_libraries(loader PRIVATE fleetprof::tracer)

add_executable(outside main.cc)
target_link_libraries(outside PRIVATE loader fleetprof::capture)
