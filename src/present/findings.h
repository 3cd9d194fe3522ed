// What to fix, and what it would gain.
#pragma once

#include "analysis/job/summary.h"

namespace fleetprof {

// From a summary that is complete but for them. A healthy job has few or none.
std::vector<Finding> RankFindings(const Summary& summary, const Job& job);

// "worker1 holds the job up by 5.10 ms a step (38% of 13.5 ms): load_batch takes 5.02 ms longer
// there", with no full stop.
std::string AboutStraggler(const Straggler& straggler);

}  // namespace fleetprof
