#pragma once

#include "base/memory_limit.h"

namespace fleetprof::test {

// Sets the process's memory limit while it lives. Under a limit of 1, all that can spill does.
class ScopedMemoryLimit {
 public:
  explicit ScopedMemoryLimit(uint64_t bytes) { SetMemoryLimit(bytes); }
  ~ScopedMemoryLimit() { SetMemoryLimit(before_); }
  ScopedMemoryLimit(const ScopedMemoryLimit&) = delete;
  ScopedMemoryLimit& operator=(const ScopedMemoryLimit&) = delete;

 private:
  const uint64_t before_ = MemoryLimit();
};

}  // namespace fleetprof::test
