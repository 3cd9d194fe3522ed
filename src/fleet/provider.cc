#include "fleet/provider.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"
#include "fleet/compute/compute_provider.h"
#include "fleet/kubernetes/kubernetes_provider.h"
#include "fleet/local/local_provider.h"

namespace fleetprof::fleet {

bool ListRequest::Takes(const Instance& instance) const {
  return (zones.empty() || std::ranges::count(zones, instance.zone) > 0) && wanted(instance);
}

std::unique_ptr<Provider> MakeProvider(Platform platform, ProviderContext context) {
  if (platform == Platform::kLocal) return MakeLocalProvider(std::move(context));
  if (platform == Platform::kCompute) return MakeComputeProvider(std::move(context));
  return MakeKubernetesProvider(context);
}

std::string NewInstanceName(const std::string& prefix) {
  const std::string hex = RandomId() + RandomId();
  return fmt::format("{}{}-{}-4{}-a{}-{}", prefix, hex.substr(0, 8), hex.substr(8, 4),
                     hex.substr(13, 3), hex.substr(17, 3), hex.substr(20));
}

}  // namespace fleetprof::fleet
