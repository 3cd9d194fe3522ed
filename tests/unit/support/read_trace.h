#pragma once

#include "import/xplane/xspace_reader.h"
#include "store/schemes/store_for.h"
#include "support/temp_dir.h"

namespace fleetprof::test {

// Through a real file, which lives on, unlinked, for as long as the trace needs it.
inline absl::StatusOr<Trace> ReadTrace(std::string_view bytes, size_t chunk_size = 4096) {
  const TempDir dir;
  const Location file = dir.Write("host.xplane.pb", bytes);
  return ReadXSpace(StoreFor(file).Open(file).value(), chunk_size);
}

}  // namespace fleetprof::test
