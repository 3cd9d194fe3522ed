#pragma once

#include "model/host_model.h"
#include "model/steps.h"

namespace fleetprof {

// Marks the steps that the capture holds only a part of: those at its ends in which the
// devices do nothing, and a first or last one that does clearly less than any other while
// nothing lies beyond it. At least one step stays whole.
void MarkCutSteps(const HostModel& model, HostSteps& steps);

}  // namespace fleetprof
