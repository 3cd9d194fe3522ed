// How much memory the process may hold. Loading, the caches and base/spill.h each keep to a share.
#pragma once

#include <cstdint>

namespace fleetprof {

// Unless it is set, three quarters of what the container, or else the machine, has.
uint64_t MemoryLimit();
void SetMemoryLimit(uint64_t bytes);

}  // namespace fleetprof
