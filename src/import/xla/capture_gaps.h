// What a capture lacks, and which part of it is the profiler's own doing.
#pragma once

#include "model/host_model.h"

namespace fleetprof {

// Fills in the model's `job_extent`, `partial` and `warnings`. It must have its labels.
void NoteCaptureGaps(HostModel& model);

}  // namespace fleetprof
