#pragma once

#include <string>
#include <vector>

#include "model/intervals.h"
#include "base/status.h"

namespace fleetprof {

struct Receive {
  std::string name;
  Interval span;
};

// TensorFlow's _Recv ops, in order of their starts. They run on no thread, so the trace holds only
// a short event at either end. Nothing is read if there are none.
absl::StatusOr<std::vector<Receive>> FindReceives(const Trace& trace);

}  // namespace fleetprof
