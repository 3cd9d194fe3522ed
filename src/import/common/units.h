#pragma once

#include "model/host_model.h"

namespace fleetprof {

// Makes a unit of each accelerator that is in use, and gives its ops' labels that unit. The labels
// of a device's ops must be the first of its `by_role`.
void AddDeviceUnits(HostModel& model);

}  // namespace fleetprof
