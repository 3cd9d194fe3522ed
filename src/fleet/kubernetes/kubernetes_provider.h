// Viewers in a Kubernetes cluster, through kubectl. docs/kubernetes.md describes them.
#pragma once

#include <memory>

#include "fleet/provider.h"

namespace fleetprof::fleet {

std::unique_ptr<Provider> MakeKubernetesProvider(const ProviderContext& context);

}  // namespace fleetprof::fleet
