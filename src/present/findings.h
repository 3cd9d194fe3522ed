// What to fix, and what it would gain.
#pragma once

#include "analysis/job/summary.h"

namespace fleetprof {

// The job's summary with its stragglers, its findings, of which a healthy job has none, and its
// gaps. If some steps were asked for and are slower than the others, the findings say why.
Summary SummariseSession(const Job& job);

}  // namespace fleetprof
