// Ops that are far from their roofline.
#pragma once

#include <string>
#include <vector>
#include "analysis/host/self_time.h"

namespace fleetprof {

struct SlowOp {
  std::string name;
  double ms;          // A step, in the mean over the devices.
  double efficiency;  // The share of its roofline that it reaches.
};

// The few ops that take much of a step, at under half of what the hardware allows. The file is read
// again only if some op is that long. An op whose work or peak is unknown is not among them.
std::vector<SlowOp> FindSlowOps(const HostModel& model, const HostSteps& steps,
                                const SelfTimes& times);

}  // namespace fleetprof
