find_library(BROTLI brotlidec REQUIRED)
find_library(SNAPPY snappy REQUIRED)
find_library(ZSTD zstd REQUIRED)

fleetprof_layer(formats fleetprof_trace fleetprof_store ${BROTLI} ${SNAPPY} ${ZSTD})
