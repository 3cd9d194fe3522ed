#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/unique_fd.h"

namespace fleetprof {

// Memory that lies in a file, so that the kernel may keep it on disk. Mapping the file is safe: it
// has no name, so nothing can cut it short, and its space is reserved before it is used. It is gone
// when the process ends, however that happens. AddressSanitizer reports the use of any byte
// outside a live block, as it does in the heap. Thread-safe.
class SpillFile {
 public:
  // In the first of the folders that can be written; null if none can. `capacity` takes only
  // addresses, and disk space as it is used. It is less where there are too few addresses.
  static std::unique_ptr<SpillFile> Create(const std::vector<std::string>& folders,
                                           uint64_t capacity);
  ~SpillFile();
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;

  // Aligned as malloc's blocks are. Null if the disk is full.
  void* Allocate(size_t size);
  void Release(void* block);
  bool Holds(const void* block) const {
    return reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(base_) < capacity_;
  }

  // Takes all its pages out of this process's memory. Each comes back, unchanged, when it is used.
  void LeaveMemory() const;

 private:
  // Blocks come in four sizes for each doubling.
  static constexpr size_t kSizeClasses = size_t{4} * 64;

  // It precedes each block.
  struct Header {
    Header* next_free;
    size_t size_class;
  };

  SpillFile(UniqueFd fd, char* base, uint64_t capacity)
      : fd_(std::move(fd)), base_(base), capacity_(capacity) {}

  Header* Carve(uint64_t size);
  bool Reserve(uint64_t offset, uint64_t size);

  const UniqueFd fd_;
  char* const base_;
  const uint64_t capacity_;
  std::mutex mutex_;
  std::atomic<uint64_t> carved_ = 0;
  uint64_t reserved_ = 0;  // The disk has room from `carved_` up to here.
  std::array<Header*, kSizeClasses> free_{};
  std::atomic<std::chrono::steady_clock::time_point> full_until_{};
};

}  // namespace fleetprof
