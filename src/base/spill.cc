#include "base/spill.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/environment.h"
#include "base/memory_limit.h"
#include "base/pages.h"
#include "base/spill_file.h"
#include "base/standard_error.h"
#include "base/user_folders.h"

namespace fleetprof {
namespace {

// Shares of the limit. Between the two is room for the pages of the spill file that are in use, and
// for data that cannot spill.
constexpr double kBlocksSpillAt = 0.5;
constexpr double kPagesLeaveAt = 0.8;

constexpr uint64_t kMostSpilled = uint64_t{1} << 42;
constexpr size_t kLargeBlock = 64 << 10;
constexpr size_t kBytesBetweenLooks = 1 << 20;

// Counted, because a block takes no memory until it is filled, and then it is too late.
std::atomic<uint64_t> large_block_bytes = 0;
std::atomic<uint64_t> heap_bytes = 0;  // When it was last measured.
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

uint64_t MeasureHeap() {
  using std::chrono::steady_clock;
  static std::atomic<steady_clock::time_point> next_trim;
  const uint64_t bytes = MeasureResident().anonymous;
  if (!IsOver(bytes, kBlocksSpillAt) || steady_clock::now() < next_trim.load()) return bytes;
  next_trim = steady_clock::now() + std::chrono::milliseconds(250);
  malloc_trim(0);
  return MeasureResident().anonymous;
}

bool FitsTheHeap(size_t bytes) {
  static std::atomic<bool> is_measured = false;
  thread_local size_t since_look = 0;
  if ((since_look += bytes) >= kBytesBetweenLooks || !is_measured) {
    since_look = 0;
    heap_bytes = MeasureHeap();
    is_measured = true;
  }
  return !IsOver(std::max<uint64_t>(large_block_bytes, heap_bytes) + bytes, kBlocksSpillAt);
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

// Null if there is no room on disk.
void* Spill(size_t bytes) {
  static SpillFile* const file = StartSpilling();
  if (void* block = file != nullptr ? file->Allocate(bytes) : nullptr) return block;
  static std::atomic<bool> warned = false;
  if (!warned.exchange(true)) {
    PrintToStderr(
        "warning: the memory limit may be exceeded: there is no room on disk for what does not "
        "fit. Point XDG_CACHE_HOME at a folder that has some.\n");
  }
  return nullptr;
}

void* NewOnHugePages(size_t bytes) {
  void* const block = ::operator new(bytes, std::align_val_t{kHugePage});
  PreferHugePages(block, bytes);
  return block;
}

}  // namespace

void* AllocateSpillable(size_t bytes) {
  if (void* const spilled = FitsTheHeap(bytes) ? nullptr : Spill(bytes)) return spilled;
  void* const block = bytes >= kHugePage ? NewOnHugePages(bytes) : ::operator new(bytes);
  if (bytes >= kLargeBlock) large_block_bytes += bytes;
  return block;
}

void ReleaseSpillable(void* block, size_t bytes) {
  if (IsSpilled(block)) return spill_file.load()->Release(block);
  if (bytes >= kLargeBlock) large_block_bytes -= bytes;
  if (bytes >= kHugePage) return ::operator delete(block, std::align_val_t{kHugePage});
  ::operator delete(block);
}

bool IsSpilled(const void* address) {
  const SpillFile* const file = spill_file;
  return file != nullptr && file->Holds(address);
}

}  // namespace fleetprof
