#pragma once

#include <span>
#include <vector>

#include "analysis/job/clock.h"

namespace fleetprof {

// For each host, in its own numbers, its whole steps that the other hosts recorded too. Steps are
// matched by number, or failing that by time. Hosts that share none keep all of theirs.
std::vector<StepRange> SharedSteps(std::span<const HostSummary> hosts,
                                   std::span<const HostClock> clocks);

}  // namespace fleetprof
