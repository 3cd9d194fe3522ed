// An op may launch several kernels. This tells which of them are one execution.
#pragma once

#include "import/xla/instructions.h"
#include "model/host_model.h"

namespace fleetprof {

// Fills in `continues` for each stream. The model must have its labels.
void MarkExecutions(HostModel& model, Instructions& instructions);

}  // namespace fleetprof
