// Apache Arrow's IPC file format, also known as Feather version 2.
#pragma once

#include "table/columnar.h"
#include "table/export.h"

namespace fleetprof {

// Writes one uncompressed record batch, so a reader can use each column where it lies. A category
// has a sorted dictionary and the narrowest codes that fit. Null rows of reals hold NaN, as they do
// in pandas. It fails as `sink` does, which is called by one thread at a time.
absl::Status WriteArrow(const ColumnarTable& table, const TextSink& sink);

}  // namespace fleetprof
