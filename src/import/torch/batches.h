#pragma once

#include "import/torch/process_facts.h"
#include "model/host_slice.h"
#include "model/serving.h"

namespace fleetprof::torch {

// A batch for each step of vLLM or SGLang. Their traces do not follow single requests.
Serving ReadBatches(const HostSlice& host);

}  // namespace fleetprof::torch
