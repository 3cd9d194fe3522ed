find_program(NPM npm REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/web)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/web)
set(assets ${bundle}/index.html ${bundle}/app.js ${bundle}/app.css ${bundle}/favicon.svg
           ${bundle}/graphviz.js ${bundle}/share.html)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/* ${web}/scripts/*)

add_custom_command(
  OUTPUT ${assets}
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-web
  COMMAND ${NPM} run --silent build -- ${bundle}
  DEPENDS ${web_sources} ${web}/package-lock.json
  WORKING_DIRECTORY ${web}
  COMMENT "Bundling the web app"
  USES_TERMINAL VERBATIM)

fleetprof_layer(server fleetprof_query fleetprof_deploy fleetprof_watch)

# The assembler includes the files themselves, which a compiler cache would not notice.
target_sources(fleetprof_server PRIVATE web_assets.S)
set_source_files_properties(web_assets.S PROPERTIES OBJECT_DEPENDS "${assets}"
                                                    COMPILE_OPTIONS -Wa,-I${bundle})
