// Puts what the replay found into sentences that stand by themselves.
#pragma once

#include "analysis/job/hang.h"
#include "analysis/job/summary.h"
#include "analysis/replay/advice.h"
#include "analysis/replay/slow_steps.h"

namespace fleetprof {

Finding FindingOf(const Advice& advice, const Summary& summary, const Job& job);
Finding FindingOf(const Hang& hang, const Job& job);
// About the earliest; nothing if none failed.
std::optional<Finding> FindingOfFailedAllocation(const Job& job);
// For one of the causes of steps that were asked about.
Finding FindingOf(const Advice& cause, const StepExplanation& steps, const Job& job);

// "a", "a and b", or "a, b, c and 5 more". It needs at least one.
std::string ListOfHosts(std::vector<std::string> names);

// "Step 7", "Steps 7 to 9" or "The chosen steps".
std::string NameOfSteps(StepRange steps);

}  // namespace fleetprof
