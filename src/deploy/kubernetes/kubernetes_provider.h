// Viewers in a Kubernetes cluster, through kubectl. docs/kubernetes.md describes them.
#pragma once

#include <memory>

#include "deploy/provider.h"

namespace fleetprof::deploy {

std::unique_ptr<Provider> MakeKubernetesProvider(const ProviderContext& context);

}  // namespace fleetprof::deploy
