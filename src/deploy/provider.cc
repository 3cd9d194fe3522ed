#include "deploy/provider.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"

namespace fleetprof::deploy {

bool ListRequest::Takes(const Instance& instance) const {
  return (zones.empty() || std::ranges::count(zones, instance.zone) > 0) && wanted(instance);
}

std::string NewInstanceName(const std::string& prefix) {
  const std::string hex = RandomId() + RandomId();
  return fmt::format("{}{}-{}-4{}-a{}-{}", prefix, hex.substr(0, 8), hex.substr(8, 4),
                     hex.substr(13, 3), hex.substr(17, 3), hex.substr(20));
}

}  // namespace fleetprof::deploy
