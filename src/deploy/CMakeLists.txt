fleetprof_layer(deploy fleetprof_capture fleetprof_store nlohmann_json::nlohmann_json)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded.cc)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-web
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedHosting.cmake
  DEPENDS hosting/fetch.sh hosting/launcher.sh hosting/startup.sh ${PROJECT_SOURCE_DIR}/LICENSE
          ${PROJECT_SOURCE_DIR}/cmake/EmbedHosting.cmake
  COMMENT "Embedding the scripts and notices of hosted viewers"
  # Ninja runs one such command at a time, so this install never meets the web app's.
  USES_TERMINAL VERBATIM)
target_sources(fleetprof_deploy PRIVATE ${embedded})
