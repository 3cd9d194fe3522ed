#include "base/random.h"

#include <fmt/core.h>

#include <random>

namespace fleetprof {

std::string RandomId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace fleetprof
