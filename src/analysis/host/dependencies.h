// Finds launches, synchronisations and hand-overs between threads.
#pragma once

#include "model/dependency.h"
#include "model/importer.h"

namespace fleetprof {

// A GPU's stream takes a launch for each kernel. Only those count that end a pause of a hundredth
// of a step or more, so that a step of a million kernels still has few edges.
Dependencies FindDependencies(const HostModel& model, const ProgramRuns& runs, const Steps& steps);

}  // namespace fleetprof
