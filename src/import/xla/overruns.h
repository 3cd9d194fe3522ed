// On CPU, an op that hands its work to a pool of threads returns at once. A mark named "end: OP"
// on one of those threads tells when it was done.
#pragma once

#include <vector>

#include "model/host_model.h"
#include "model/intervals.h"

namespace fleetprof {

// Fills in the tracks' `overruns`. It reads nothing from the file, so where several devices run one
// op at once, the first to start is taken to be the first to finish.
void AddOverruns(HostModel& model);

}  // namespace fleetprof
