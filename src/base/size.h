#pragma once

#include <cstdint>
#include <string_view>

#include "base/status.h"

namespace fleetprof {

// An amount of memory, of at least 1M.
// As Kubernetes writes them: 2G is 2,000,000,000 bytes, and 2Gi is 2,147,483,648.
absl::StatusOr<uint64_t> ParseSize(std::string_view text);

}  // namespace fleetprof
