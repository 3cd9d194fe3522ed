#include "tracer/thread_log.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace fleetprof::tracer {
namespace {

// Blocks double in size, so a thread that says little costs little.
constexpr size_t kFirstBlockBytes = 1 << 10;
constexpr size_t kLastBlockBytes = 256 << 10;

std::shared_ptr<char[]> NewBlock(size_t bytes) {
  // One call for all its pages is cheaper than a fault for each, and they go back to the system.
  if (bytes >= kLastBlockBytes) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages != MAP_FAILED) {
      return {static_cast<char*>(pages), [bytes](char* block) { munmap(block, bytes); }};
    }
  }
  return std::make_unique_for_overwrite<char[]>(bytes);
}

}  // namespace

ThreadLog::ThreadLog(uint64_t window, uint32_t number) : window_(window), number_(number) {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  full_ = {.id = gettid(), .name = name.data()};
}

size_t ThreadLog::Grow(size_t bytes) {
  const size_t doubled = 2 * (limit_ - block_.get());
  const size_t size = std::max(bytes, std::clamp(doubled, kFirstBlockBytes, kLastBlockBytes));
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
