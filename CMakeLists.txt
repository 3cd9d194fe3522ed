cmake_minimum_required(VERSION 3.25)
project(fleetprof VERSION 0.1.0 LANGUAGES CXX ASM)

option(FLEETPROF_TESTS "Build the unit tests" OFF)
set(FLEETPROF_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(cmake/Toolchain.cmake)
include(cmake/Unity.cmake)
include(cmake/Layer.cmake)

find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# In the order that data flows; docs/architecture.md says what each may include.
foreach(layer IN ITEMS base proto store table model import export analysis present timeline session
                       query capture watch deploy server tracer run cli)
  add_subdirectory(src/${layer})
endforeach()
add_subdirectory(tools)
include(cmake/Install.cmake)

if(FLEETPROF_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
