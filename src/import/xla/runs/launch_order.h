// Ties runs to the calls that launched them, where no link does. A device runs a function's calls
// in the order in which they were made, but its first runs may have been launched before the
// capture.
#pragma once

#include "model/importer.h"

namespace fleetprof {

// The runs are in order of their starts. Those of each plane are tied separately.
void TieByOrder(const HostModel& model, ProgramRuns& runs);

}  // namespace fleetprof
