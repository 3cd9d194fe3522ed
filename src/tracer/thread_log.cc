#include "tracer/thread_log.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace fleetprof::tracer {
namespace {

// Blocks grow from the one to the other, so a thread that says little costs little. No record comes
// near the second.
constexpr size_t kFirstBlockBytes = 512;
constexpr size_t kHugePageBytes = 2 << 20;

// Faults on fresh pages would be most of an event's cost, and a huge page takes only one.
std::shared_ptr<char[]> NewBlock(size_t bytes) {
  constexpr size_t kMappedBytes = 2 * kHugePageBytes;
  void* mapped = bytes < kHugePageBytes ? MAP_FAILED
                                        : mmap(nullptr, kMappedBytes, PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return std::make_unique_for_overwrite<char[]>(bytes);
  void* page = mapped;
  size_t room = kMappedBytes;
  std::align(kHugePageBytes, kHugePageBytes, page, room);
  madvise(page, kHugePageBytes, MADV_HUGEPAGE);
  return {static_cast<char*>(page), [mapped](char*) { munmap(mapped, kMappedBytes); }};
}

}  // namespace

ThreadLog::ThreadLog(uint64_t window, uint32_t number) : window_(window), number_(number) {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  full_ = {.id = gettid(), .name = name.data()};
}

size_t ThreadLog::Grow(size_t bytes) {
  const size_t grown = std::max<size_t>(bytes, 4 * (limit_ - block_.get()));
  const size_t size = std::clamp(grown, kFirstBlockBytes, kHugePageBytes);
  std::shared_ptr<char[]> next = NewBlock(size);

  const std::lock_guard lock(mutex_);
  full_.parts.push_back(Committed());
  full_.blocks.push_back(std::exchange(block_, std::move(next)));
  limit_ = block_.get() + size;
  Commit(block_.get());
  return size;
}

ThreadRecords ThreadLog::Take() {
  const std::lock_guard lock(mutex_);
  full_.parts.push_back(Committed());
  full_.blocks.push_back(block_);
  return std::exchange(full_, {});
}

std::string_view ThreadLog::Committed() const {
  return {block_.get(), cursor_.load(std::memory_order_acquire)};
}

}  // namespace fleetprof::tracer
