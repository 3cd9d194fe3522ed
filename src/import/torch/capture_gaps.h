#pragma once

#include "import/torch/process_facts.h"
#include "model/host_model.h"

namespace fleetprof::torch {

// Warns of what the capture lacks, and sets the model's `job_extent`.
void NoteCaptureGaps(HostModel& model, const ProcessFacts& facts);

}  // namespace fleetprof::torch
