find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
find_library(ISAL isal REQUIRED)
find_library(ZSTD zstd REQUIRED)
find_library(HIGHWAYHASH highwayhash REQUIRED)
# Debian's shared libarchive needs glibc 2.36, and 33 MB of ICU for a format that is not read. From
# the static one the linker takes only zip and tar, which need these three.
find_library(LIBARCHIVE NAMES libarchive.a archive REQUIRED)
find_library(BZ2 bz2 REQUIRED)
find_library(LZMA lzma REQUIRED)
find_library(NETTLE nettle REQUIRED)

fleetprof_layer(store fleetprof_base ${LIBARCHIVE} ${BZ2} ${LZMA} ${NETTLE}
                CURL::libcurl OpenSSL::Crypto ZLIB::ZLIB pugixml::pugixml
                nlohmann_json::nlohmann_json ${ISAL} ${HIGHWAYHASH} ${ZSTD})
