// Refuses a small profile whose answers would be huge, because they multiply two of its counts.
#pragma once

#include "base/status.h"
#include "model/host_model.h"

namespace fleetprof {

// RESOURCE_EXHAUSTED if the figures for each step on each device, or the names that rows repeat,
// would pass the ExpansionLimit of the trace's file. Call it before any other
// analysis. Most traces pass by their counts alone, with no look at an event.
absl::Status CheckGrowth(const HostModel& model);

}  // namespace fleetprof
