#include "base/memory_limit.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/container.h"
#include "base/environment.h"
#include "base/spill_file.h"
#include "base/user_folders.h"

namespace fleetprof {
namespace {

// Shares of the limit. Large blocks leave the heap first, since they gain least from it. The rest
// is for the pages of the spill file that are in use, and for what libraries take with malloc.
constexpr double kLargeBlocksSpillAt = 0.5;
constexpr double kAllBlocksSpillAt = 0.65;
constexpr double kPagesLeaveAt = 0.8;

constexpr uint64_t kMostSpilled = uint64_t{1} << 42;
constexpr size_t kLargeBlock = 64 << 10;
constexpr size_t kBytesBetweenLooks = 1 << 20;

std::atomic<uint64_t> limit_bytes = 0;
// Counted, because a block takes no memory until it is filled, and then it is too late.
std::atomic<uint64_t> large_block_bytes = 0;
std::atomic<uint64_t> heap_bytes = 0;  // At the last look.
std::atomic<bool> heap_is_full = false;
std::atomic<SpillFile*> spill_file = nullptr;

struct Resident {
  uint64_t all = 0;
  uint64_t anonymous = 0;
};

Resident MeasureResident() {
  const UniqueFd statm(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  std::array<char, 128> text{};
  if (!statm.valid() || read(statm.get(), text.data(), text.size() - 1) <= 0) return {};
  std::array<uint64_t, 3> bytes{};  // Mapped, resident, and resident from files.
  char* next = text.data();
  for (uint64_t& each : bytes) each = std::strtoull(next, &next, 10) * getpagesize();
  return {bytes[1], bytes[1] - std::min(bytes[1], bytes[2])};
}

bool IsOver(uint64_t bytes, double share) {
  return static_cast<double>(bytes) > share * static_cast<double>(MemoryLimit());
}

void LookAtHeap() {
  using std::chrono::steady_clock;
  static std::atomic<steady_clock::time_point> next_trim;
  uint64_t bytes = MeasureResident().anonymous;
  if (IsOver(bytes, kLargeBlocksSpillAt) && steady_clock::now() >= next_trim.load()) {
    next_trim = steady_clock::now() + std::chrono::milliseconds(250);
    malloc_trim(0);
    bytes = MeasureResident().anonymous;
  }
  heap_bytes = bytes;
  heap_is_full = IsOver(bytes, kAllBlocksSpillAt);
}

// Using a spilled block brings its pages in with no call to the allocator, so a thread must watch.
[[noreturn]] void SendPagesBack(SpillFile* file) {
  // Under a limit that the program itself exceeds, some pages must stay for work to go on.
  constexpr uint64_t kLeastGrowth = 8 << 20;
  for (uint64_t lowest = 0;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    const uint64_t resident = MeasureResident().all;
    lowest = std::min(lowest, resident);
    if (!IsOver(resident, kPagesLeaveAt) || resident < lowest + kLeastGrowth) continue;
    file->LeaveMemory();
    lowest = MeasureResident().all;
  }
}

SpillFile* StartSpilling() {
  SpillFile* const file =
      SpillFile::Create({CacheFolder(), GetEnvironment("TMPDIR").value_or("/var/tmp")},
                        kMostSpilled)
          .release();
  if (file == nullptr) return nullptr;
  spill_file = file;
  // Signals are for the threads that wait for them.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(SendPagesBack, file).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return file;
}

void* Spill(size_t size) {
  static SpillFile* const file = StartSpilling();
  if (void* block = file != nullptr ? file->Allocate(size) : nullptr) return block;
  static std::atomic<bool> warned = false;
  if (!warned.exchange(true)) {
    std::fputs(
        "warning: the memory limit may be exceeded: there is no room on disk for what does not "
        "fit. Point XDG_CACHE_HOME at a folder that has some.\n",
        stderr);
  }
  return nullptr;
}

// Null if the block is for the heap.
void* SpillIfCrowded(size_t size, bool look) {
  thread_local bool busy = false;  // Some of what follows allocates.
  if (busy) return nullptr;
  busy = true;
  if (look) LookAtHeap();
  const bool crowded =
      heap_is_full ||
      (size >= kLargeBlock &&
       IsOver(std::max<uint64_t>(large_block_bytes, heap_bytes) + size, kLargeBlocksSpillAt));
  void* const block = crowded ? Spill(size) : nullptr;
  busy = false;
  return block;
}

size_t SizeIfLarge(void* block) {
  const size_t size = malloc_usable_size(block);
  return size >= kLargeBlock ? size : 0;
}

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

void* AllocateWithinLimit(size_t size) {
  thread_local size_t since_look = 0;
  const bool look = (since_look += size) >= kBytesBetweenLooks;
  if (look) since_look = 0;
  if (look || size >= kLargeBlock || heap_is_full.load(std::memory_order_relaxed)) {
    if (void* const block = SpillIfCrowded(size, look)) return block;
  }
  void* const block = std::malloc(std::max<size_t>(size, 1));
  if (size >= kLargeBlock / 2) large_block_bytes += SizeIfLarge(block);
  return block;
}

void ReleaseWithinLimit(void* block) {
  if (SpillFile* const file = spill_file; file != nullptr && file->Holds(block)) {
    return file->Release(block);
  }
  if (const size_t size = SizeIfLarge(block); size > 0) large_block_bytes -= size;
  std::free(block);
}

}  // namespace fleetprof
