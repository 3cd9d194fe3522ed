// Finds the runs of programs where a file records neither them nor their ids.
#pragma once

#include "model/importer.h"

namespace fleetprof {

// The whole runs on the first unit, of the programs that have at least three. Ops outside any
// program count as one.
SpillVector<ProgramRun> FindRunsByRepeats(const HostModel& model);

}  // namespace fleetprof
