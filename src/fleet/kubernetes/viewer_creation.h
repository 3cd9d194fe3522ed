#pragma once

#include "fleet/kubernetes/viewer_plan.h"
#include "fleet/provider.h"

namespace fleetprof::fleet::kubernetes {

// As Provider::Create. A namespace or a service account that it made stays, whatever happens.
absl::StatusOr<Instance> CreateViewer(ViewerPlan plan, const CreateRequest& request,
                                      const ProviderContext& context);

}  // namespace fleetprof::fleet::kubernetes
