# A script: writes OUTPUT, which defines stored::BuildId as a hash of the files named in LIST. Equal
# sources give an equal id on every machine, so an index that a cluster wrote serves a laptop.
file(STRINGS ${LIST} sources)
set(hashes "")
foreach(source IN LISTS sources)
  file(SHA256 ${source} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 id "${hashes}")
string(SUBSTRING ${id} 0 12 id)
file(WRITE ${OUTPUT} "#include <string_view>\n
namespace fleetprof::stored {\nstd::string_view BuildId() { return \"${id}\"; }\n}\n")
