#pragma once

#include <vector>
#include "import/torch/process_facts.h"
#include "model/importer.h"

namespace fleetprof::torch {

// As Importer::FindRecompilations. It compares the inputs of one frame's compiled regions, so it
// needs recorded shapes.
std::vector<Recompilation> FindRecompilations(const HostModel& model, const ProcessFacts& facts);

}  // namespace fleetprof::torch
