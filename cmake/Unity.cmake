# Most of a file's time in a sanitizer or in clang-tidy goes to the templates of the headers that
# its neighbours include too. With FLEETPROF_UNITY, each folder is compiled as one file, so a name
# that is private to a file must still be the only one in its folder.
#
# CMake's own unity files hold absolute paths, which would keep checkouts from sharing a ccache.

if(FLEETPROF_UNITY)
  add_compile_options(-Wno-shadow) # It would see the private names of neighbours.
endif()

# fleetprof_join_by_folder(VARIABLE) replaces a list of absolute source paths, in a unity build.
function(fleetprof_join_by_folder variable)
  if(NOT FLEETPROF_UNITY)
    return()
  endif()
  set(unity_folder ${PROJECT_BINARY_DIR}/unity)
  set(units)
  foreach(source IN LISTS ${variable})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${unity_folder})
    string(MAKE_C_IDENTIFIER ${folder} unit)
    list(APPEND units ${unit})
    string(APPEND text_of_${unit} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES units)
  set(joined)
  foreach(unit IN LISTS units)
    file(CONFIGURE OUTPUT ${unity_folder}/${unit}.cc CONTENT "${text_of_${unit}}")
    list(APPEND joined ${unity_folder}/${unit}.cc)
  endforeach()
  set(${variable} ${joined} PARENT_SCOPE)
endfunction()
