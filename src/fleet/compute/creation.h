// Makes a viewer's VM, and sees it through to health or to its removal.
#pragma once

#include "fleet/provider.h"

namespace fleetprof::fleet::compute {

// Provider::Check and Provider::Create.
absl::Status CheckVmRequest(const CreateRequest& request);
absl::StatusOr<Instance> CreateVm(const ProviderContext& context, const CreateRequest& request);

}  // namespace fleetprof::fleet::compute
