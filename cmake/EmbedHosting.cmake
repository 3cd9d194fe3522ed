# Writes OUTPUT, the source that defines what src/deploy/hosting/embedded.h declares.
# Usage: cmake -DOUTPUT=FILE -P cmake/EmbedHosting.cmake
cmake_minimum_required(VERSION 3.25)
get_filename_component(root ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

# Debian's packages of what is compiled or linked in. Shared libraries are looked up at run time.
# The licences of Boost and of GCC's libraries ask for no notice beside a program.
set(packages
    libabsl-dev libarchive-dev libc-ares-dev libcli11-dev libcpp-jwt-dev libflatbuffers-dev
    libgrpc-dev libhighwayhash-dev libprotobuf-dev libprotozero-dev libpugixml-dev libre2-dev
    libsnappy-dev libsqlite3-dev nlohmann-json3-dev)

file(READ ${root}/LICENSE notices)
string(PREPEND notices "======== fleetprof\n\n")

function(add_notice title path)
  set(text "The machine that built this program has no notice of it.\n")
  if(EXISTS ${path})
    file(READ ${path} text)
  endif()
  set(notices "${notices}\n======== ${title}\n\n${text}" PARENT_SCOPE)
endfunction()

foreach(package IN LISTS packages)
  add_notice(${package} /usr/share/doc/${package}/copyright)
endforeach()
add_notice(Preact ${root}/web/node_modules/preact/LICENSE)
string(APPEND notices "\n======== Viz.js\n\n"
       "Its notice, which names Graphviz and Expat, is in the viewer's graphviz.js.\n")

file(READ ${root}/src/deploy/hosting/fetch.sh fetch)
file(READ ${root}/src/deploy/hosting/launcher.sh launcher)
file(READ ${root}/src/deploy/hosting/startup.sh startup)
file(WRITE ${OUTPUT} "#include \"deploy/hosting/embedded.h\"
namespace fleetprof::hosting::embedded {
using namespace std::literals;
const std::string_view kFetchScript = R\"embedded(${fetch})embedded\"sv;
const std::string_view kLauncher = R\"embedded(${launcher})embedded\"sv;
const std::string_view kStartupScript = R\"embedded(${startup})embedded\"sv;
const std::string_view kNotices = R\"embedded(${notices})embedded\"sv;
}
")
