// How much memory a program holds as it runs, by the compiler's plan.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "import/xla/hlo/buffer_assignment.h"

namespace fleetprof {

// Position 0 is the program's start, and each event of the heap is the next.
struct MemoryChange {
  hlo::HeapEvent::Kind kind;
  hlo::Buffer buffer;
  // Above what is always live, after the event.
  uint64_t bytes;
  uint64_t padding_bytes;
};

struct LiveBuffer {
  hlo::Buffer buffer;
  size_t from = 0;              // The position at which it is allocated.
  std::optional<size_t> until;  // And freed.
};

// It points into the module.
struct MemorySpace {
  uint64_t allocated_bytes = 0;  // Fragmentation makes it more than the peak.
  uint64_t always_live_bytes = 0;
  uint64_t always_live_padding_bytes = 0;
  std::vector<MemoryChange> changes;

  uint64_t peak_bytes = 0;
  size_t peak_position = 0;         // The first, if it is reached again.
  std::vector<LiveBuffer> at_peak;  // They add up to `peak_bytes`.
};

using MemorySpaces = std::map<int64_t, MemorySpace>;

// Empty if the file has no buffer assignment. DATA_LOSS if that contradicts itself.
absl::StatusOr<MemorySpaces> PlanMemory(const hlo::Module& module);

}  // namespace fleetprof
