// Each allocator's highest use, and what is live at that moment.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/allocators.h"

namespace fleetprof {

struct HostView;

inline constexpr char kNoMemoryEvents[] =
    "no allocator recorded an event; PyTorch's need profile_memory=True; on CPU, JAX's never does, "
    "and TensorFlow's does for large tensors with oneDNN on";

// Blocks that are alike in purpose and size.
struct LiveBlocks {
  BlockPurpose purpose;
  std::optional<int64_t> block_bytes;
  std::optional<int64_t> requested_bytes;
  uint64_t count = 0;
  std::optional<int64_t> total_bytes;
};

struct MemoryPeak {
  MemorySample sample;  // The last with the highest use. It has `heap_bytes`.
  std::optional<int64_t> step;
  // Whatever step they come from, the largest total first.
  std::vector<LiveBlocks> live;
  // The heap less the live blocks. Absent if one has no size, or if they exceed the heap.
  std::optional<int64_t> older_bytes;
};

// Of the steps that were asked for.
struct AllocatorUse {
  std::string name;
  bool is_on_host = false;
  uint64_t allocations = 0;
  uint64_t releases = 0;
  std::optional<int64_t> lifetime_peak_bytes;
  std::optional<MemoryPeak> peak;  // Absent if no event tells the use.
};

// Leaves out allocators that have no event in those steps.
absl::StatusOr<std::vector<AllocatorUse>> UseOfAllocators(const HostView& host);

bool IsInSelectedSteps(const HostView& host, const MemorySample& sample);
std::optional<int64_t> StepOf(const HostView& host, const MemorySample& sample);

}  // namespace fleetprof
