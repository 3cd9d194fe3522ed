fleetprof_layer(session fleetprof_export fleetprof_timeline fleetprof_present nlohmann_json::nlohmann_json)

# Stored results are valid only for the code that made them.
set(deciding "")
foreach(layer IN ITEMS base table model import analysis present timeline session)
  set(folder ${PROJECT_SOURCE_DIR}/src/${layer})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cc ${folder}/*.h)
  list(APPEND deciding ${files})
endforeach()
set(listed ${CMAKE_CURRENT_BINARY_DIR}/build_id_sources.txt)
file(GENERATE OUTPUT ${listed} CONTENT "$<JOIN:${deciding},\n>\n")
add_custom_command(
  OUTPUT build_id.cc
  COMMAND ${CMAKE_COMMAND} -DLIST=${listed} -DOUTPUT=build_id.cc -P
          ${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake
  DEPENDS ${deciding} ${listed} ${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake)
target_sources(fleetprof_session PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/build_id.cc)
