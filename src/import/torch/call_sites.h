// Finds the op, the modules and the line of source behind each event.
#pragma once

#include "import/torch/process_facts.h"

namespace fleetprof::torch {

// Gives the planes their types, and the tracks' `type` columns their meaning. An op, its kernels
// and its allocations get a type for each site that calls the op. `facts` must have its kinds.
absl::Status AssignTypes(Trace& trace, ProcessFacts& facts);

}  // namespace fleetprof::torch
