#pragma once

#include <optional>

#include "base/status.h"

namespace fleetprof {

struct HostSlice;

// Whether the framework's name for some op shows a backward pass. Absent if no op has such a name.
absl::StatusOr<std::optional<bool>> IsTraining(const HostSlice& host);

}  // namespace fleetprof
