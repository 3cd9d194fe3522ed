// How far a process has come, and where it is stuck.
#pragma once

#include "import/torch/process_facts.h"
#include "model/importer.h"

namespace fleetprof::torch {

// Autograd numbers the forward ops of a thread from the start of the process.
SpillVector<ProgressMark> ReadProgress(const Trace& trace, const ProcessFacts& facts);

// The Python tracer also records the functions that were already running when it started.
std::optional<BlockedCall> FindBlockedCall(const Trace& trace, const ProcessFacts& facts);

}  // namespace fleetprof::torch
