#pragma once

#include "deploy/kubernetes/viewer_plan.h"
#include "deploy/provider.h"

namespace fleetprof::deploy::kubernetes {

// As Provider::Create. A namespace or a service account that it made stays, whatever happens.
absl::StatusOr<Instance> CreateViewer(ViewerPlan plan, const CreateRequest& request,
                                      const ProviderContext& context);

}  // namespace fleetprof::deploy::kubernetes
