// From the file that Kineto wrote to the one that is sent. Only its two ends are interpreted.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "run/ranks.h"
#include "store/store.h"

namespace fleetprof::run {

struct PackedTrace {
  std::vector<std::shared_ptr<const std::string>> gzip;  // In pieces.
  std::optional<int> rank;                               // As the file now states it.
  bool is_idle = false;                                  // It holds nothing but bookkeeping.
  // When it was recorded, in Unix time, if the file says.
  std::optional<int64_t> start_ns;
  std::optional<int64_t> stop_ns;

  uint64_t size() const;
};

// Compresses `json`, a block at a time. At its front go `distributedInfo`, if there is a `place`,
// and `host_name`, each unless Kineto wrote its own. DATA_LOSS if it is no trace.
absl::StatusOr<PackedTrace> PackTrace(const ByteSource& json, const std::optional<Place>& place,
                                      const std::string& host_name);

}  // namespace fleetprof::run
