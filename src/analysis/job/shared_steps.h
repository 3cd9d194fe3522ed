#pragma once

#include <span>
#include <vector>

#include "analysis/job/clock.h"

namespace fleetprof {

// Whether the files number both hosts' steps, and no number is in both.
bool AreApart(const Steps& a, const Steps& b);

// For each host whose steps are apart from those of most: its index, and a warning that names it.
std::vector<std::pair<size_t, std::string>> WarnOfStepsApart(std::span<const HostSummary> hosts);

// For each host, in its own numbers, its whole steps that the other hosts recorded too. Steps are
// matched by number, or failing that by time. Hosts that share none keep all of theirs.
std::vector<StepRange> SharedSteps(std::span<const HostSummary> hosts,
                                   std::span<const HostClock> clocks);

}  // namespace fleetprof
