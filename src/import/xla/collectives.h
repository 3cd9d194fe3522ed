// Gathers the calls of each collective from its events.
#pragma once

#include "model/collectives.h"
#include "model/host_model.h"

namespace fleetprof {

// As Importer::FindCollectives.
Collectives FindCollectives(const HostModel& model, absl::Status& details);

}  // namespace fleetprof
