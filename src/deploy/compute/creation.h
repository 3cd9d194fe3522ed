// Makes a viewer's VM, and sees it through to health or to its removal.
#pragma once

#include "deploy/provider.h"

namespace fleetprof::deploy::compute {

// Provider::Check and Provider::Create.
absl::Status CheckVmRequest(const CreateRequest& request);
absl::StatusOr<Instance> CreateVm(const ProviderContext& context, const CreateRequest& request);

}  // namespace fleetprof::deploy::compute
