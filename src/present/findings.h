// What to fix, and what it would gain.
#pragma once

#include "analysis/job/summary.h"

namespace fleetprof {

// The job's summary with its stragglers, its findings, of which a healthy job has none, and its
// gaps. If some steps were asked for and are slower than the others, the findings say why.
Summary SummariseSession(const Job& job);

// Its host, function and moment, with no text or cost yet. It has no example if nothing compiles.
Finding LongestCompilation(std::span<const HostSummary> hosts, std::span<const HostClock> clocks);

}  // namespace fleetprof
