// Finds a host's steps.
#pragma once

#include "model/importer.h"

namespace fleetprof {

// Markers on the host give the steps, at the times when what they launched has run. A TPU's own
// line of steps goes before them where it has one for each, and a GPU's serves where there are no
// markers. With neither, a step is a run of the function that takes the most time.
HostSteps FindSteps(const HostModel& model, const ProgramRuns& runs);

// FindSteps finds no more than this. Unlike it, this keeps no list for each plane.
size_t MostSteps(const HostModel& model);

}  // namespace fleetprof
