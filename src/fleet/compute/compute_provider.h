// Viewers on Compute Engine VMs, through gcloud.
#pragma once

#include <memory>

#include "fleet/provider.h"

namespace fleetprof::fleet {

std::unique_ptr<Provider> MakeComputeProvider(ProviderContext context);

}  // namespace fleetprof::fleet
