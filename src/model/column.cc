#include "model/column.h"

#include <sys/mman.h>

namespace fleetprof {

void PreferHugePages(void* block, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, block, bytes) == nullptr) return;
  madvise(block, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

}  // namespace fleetprof
