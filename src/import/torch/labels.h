#pragma once

#include "import/torch/process_facts.h"
#include "model/host_model.h"

namespace fleetprof::torch {

// Fills in the model's labels, ops and units. With no GPU in use, the ops on the host are the job's
// work, and its one unit is the CPU.
void AddLabels(HostModel& model, const ProcessFacts& facts);

}  // namespace fleetprof::torch
