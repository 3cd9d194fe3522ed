#include "base/memory_limit.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/container.h"

namespace fleetprof {
namespace {

std::atomic<uint64_t> limit_bytes = 0;

}  // namespace

uint64_t MemoryLimit() {
  if (const uint64_t known = limit_bytes; known != 0) return known;
  const uint64_t machine = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  uint64_t unset = 0;
  limit_bytes.compare_exchange_strong(
      unset, std::min(ContainerMemory().value_or(machine), machine) / 4 * 3);
  return limit_bytes;
}

void SetMemoryLimit(uint64_t bytes) { limit_bytes = bytes; }

}  // namespace fleetprof
