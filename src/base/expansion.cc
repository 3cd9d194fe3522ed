#include "base/expansion.h"

#include <fmt/core.h>

#include "base/text.h"

namespace fleetprof {

absl::Status TooRepetitive(uint64_t limit) {
  return absl::ResourceExhaustedError(
      fmt::format("too large: it refers to long texts so often that they add up to over {}, the "
                  "limit for its size",
                  FormatBytes(limit)));
}

}  // namespace fleetprof
