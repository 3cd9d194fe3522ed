// Decides which devices are in use, and which op each type of event runs.
#pragma once

#include "import/xla/instructions.h"
#include "model/host_model.h"

namespace fleetprof {

// Fills in the model's labels, units and ops. Its tracks must have their roles.
void AddLabels(HostModel& model, Instructions& instructions);

}  // namespace fleetprof
