// Finds the ops that a PyTorch job could do without. docs/waste.md has the rules.
#pragma once

#include <span>
#include "import/torch/process_facts.h"
#include "model/op_facts.h"

namespace fleetprof::torch {

// `sites` lie beside `ops`, and are null for those that no op of PyTorch's launched or that do not
// compute.
void MarkWaste(const ProcessFacts& facts, std::span<const CallSite* const> sites,
               std::span<OpFacts> ops);

}  // namespace fleetprof::torch
