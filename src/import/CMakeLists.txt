find_library(BROTLI brotlidec REQUIRED)
find_library(SNAPPY snappy REQUIRED)
find_library(ZSTD zstd REQUIRED)

fleetprof_layer(import fleetprof_model fleetprof_store ${BROTLI} ${SNAPPY} ${ZSTD})
