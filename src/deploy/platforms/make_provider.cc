#include "deploy/platforms/make_provider.h"

#include "deploy/compute/compute_provider.h"
#include "deploy/kubernetes/kubernetes_provider.h"
#include "deploy/local/local_provider.h"

namespace fleetprof::deploy {

std::unique_ptr<Provider> MakeProvider(Platform platform, ProviderContext context) {
  if (platform == Platform::kLocal) return MakeLocalProvider(std::move(context));
  if (platform == Platform::kCompute) return MakeComputeProvider(std::move(context));
  return MakeKubernetesProvider(context);
}

}  // namespace fleetprof::deploy
