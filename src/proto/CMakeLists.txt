find_package(Protobuf REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/proto/profiler_service.pb.cc ${generated}/proto/profiler_service.pb.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR}/src --cpp_out=${generated}
          ${CMAKE_CURRENT_SOURCE_DIR}/profiler_service.proto
  DEPENDS profiler_service.proto
  VERBATIM)

add_library(fleetprof_proto STATIC ${generated}/proto/profiler_service.pb.cc)
target_include_directories(fleetprof_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
set_target_properties(fleetprof_proto PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(fleetprof_proto PRIVATE -w)
target_link_libraries(fleetprof_proto PUBLIC protobuf::libprotobuf)
