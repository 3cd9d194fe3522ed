# Loading and relocating the shared libraries of gRPC, protobuf and Abseil takes most of the
# program's start-up time. fleetprof_link_statically(TARGET) names their archives ahead of them, and
# --as-needed then drops the shared ones. Only mold takes archives in any order. Where an archive is
# missing, all stay shared, since a mixture would hold two copies of Abseil.
function(fleetprof_link_statically target)
  if(NOT MOLD OR FLEETPROF_SANITIZE)
    return()
  endif()
  set(archives)
  foreach(name IN ITEMS absl_base address_sorting cares gpr grpc grpc++ highwayhash protobuf pugixml
                        re2 snappy sqlite3 upb)
    find_library(ARCHIVE_OF_${name} lib${name}.a)
    if(NOT ARCHIVE_OF_${name})
      message(NOTICE "There is no lib${name}.a, so ${target} uses shared libraries and starts slower.")
      return()
    endif()
    list(APPEND archives ${ARCHIVE_OF_${name}})
  endforeach()
  get_filename_component(abseil_folder ${ARCHIVE_OF_absl_base} DIRECTORY)
  file(GLOB abseil ${abseil_folder}/libabsl_*.a)
  target_link_libraries(${target} PRIVATE ${archives} ${abseil})
  target_link_options(${target} PRIVATE LINKER:--gc-sections)
endfunction()
