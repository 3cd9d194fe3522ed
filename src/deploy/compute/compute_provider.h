// Viewers on Compute Engine VMs, through gcloud.
#pragma once

#include <memory>

#include "deploy/provider.h"

namespace fleetprof::deploy {

std::unique_ptr<Provider> MakeComputeProvider(ProviderContext context);

}  // namespace fleetprof::deploy
