// What a plane says about its device.
#pragma once

#include "model/peaks.h"
#include "model/trace.h"

namespace fleetprof {

// A TPU states its peaks. A GPU's follow from its architecture, cores and clock. A CPU has none.
DeviceModel ModelOf(const Plane& plane);

}  // namespace fleetprof
