#pragma once

#include "import/torch/process_facts.h"

namespace fleetprof::torch {

// Gives the threads their step markers and their roles. Steps are a server's passes over its
// batches, else the profiler's own, else they are inferred from the optimizer or the model's calls.
void MarkSteps(Trace& trace, const ProcessFacts& facts);

}  // namespace fleetprof::torch
