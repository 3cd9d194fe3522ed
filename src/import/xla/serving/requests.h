// Reads the requests and batches of a server.
#pragma once

#include "base/spill.h"
#include "import/xla/serving/work.h"
#include "model/host_slice.h"
#include "model/serving.h"

namespace fleetprof {

// In order of their starts. None for a training job, which may run sessions too. With no requests
// it looks only at the names of the host's types.
std::vector<Interval> FindRequestSpans(const Trace& trace);

absl::StatusOr<Serving> ReadServing(const HostSlice& host);

}  // namespace fleetprof
