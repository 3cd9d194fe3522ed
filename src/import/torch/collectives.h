// PyTorch's collectives, with their groups and peers.
#pragma once

#include "import/torch/process_facts.h"
#include "model/collectives.h"
#include "model/host_model.h"

namespace fleetprof::torch {

// A collective is all the calls of one kind in one process group, or from one rank to one peer.
Collectives FindCollectives(const HostModel& model, const ProcessFacts& facts);

}  // namespace fleetprof::torch
