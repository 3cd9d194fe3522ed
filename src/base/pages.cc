#include "base/pages.h"

#include <sys/mman.h>

#include <memory>
#include <span>

namespace fleetprof {
namespace {

constexpr size_t kPage = 4 << 10;

// The whole pages within a block.
std::span<char> PagesOf(std::span<char> block, size_t page) {
  void* first = block.data();
  size_t bytes = block.size();
  if (std::align(page, page, first, bytes) == nullptr) return block.last(0);
  return {static_cast<char*>(first), bytes - bytes % page};
}

// It is only advice, so a kernel that does not know it changes nothing.
void Advise(std::span<char> pages, int advice) {
  if (!pages.empty()) madvise(pages.data(), pages.size(), advice);
}

}  // namespace

void PreferHugePages(void* block, size_t bytes) {
  Advise(PagesOf({static_cast<char*>(block), bytes}, kHugePage), MADV_HUGEPAGE);
}

void MapSmallPages(void* block, size_t bytes) {
  const std::span all(static_cast<char*>(block), bytes);
  const std::span<char> huge = PagesOf(all, kHugePage);
  const size_t before = huge.data() - all.data();
  Advise(PagesOf(all.first(before), kPage), MADV_POPULATE_WRITE);
  Advise(PagesOf(all.subspan(before + huge.size()), kPage), MADV_POPULATE_WRITE);
}

}  // namespace fleetprof
