find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
find_library(ISAL isal REQUIRED)
find_library(ZSTD zstd REQUIRED)
find_library(HIGHWAYHASH highwayhash REQUIRED)

fleetprof_layer(store fleetprof_base CURL::libcurl OpenSSL::Crypto ZLIB::ZLIB pugixml::pugixml
                nlohmann_json::nlohmann_json ${ISAL} ${HIGHWAYHASH} ${ZSTD})
