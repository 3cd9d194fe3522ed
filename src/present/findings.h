// What to fix, and what it would gain.
#pragma once

#include "analysis/job/summary.h"

namespace fleetprof {

// The job's summary with its findings, of which a healthy job has few or none, and its gaps.
Summary SummariseSession(const Job& job);

// "worker1 holds the job up by 5.10 ms a step (38% of 13.5 ms): load_batch takes 5.02 ms longer
// there", with no full stop.
std::string AboutStraggler(const Straggler& straggler);

}  // namespace fleetprof
