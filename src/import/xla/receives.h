#pragma once

#include <string>
#include <vector>

#include "model/importer.h"

namespace fleetprof {

// TensorFlow's _Recv ops, in order of their starts. They run on no thread, so the trace holds only
// a short event at either end. Nothing is read if there are none.
absl::StatusOr<std::vector<Receive>> FindReceives(const HostModel& model);

}  // namespace fleetprof
