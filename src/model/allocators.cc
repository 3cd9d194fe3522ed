#include "model/allocators.h"
#include <absl/container/flat_hash_map.h>
#include <algorithm>

namespace fleetprof {

std::optional<int64_t> MemorySample::UsedBytes() const {
  return heap_bytes ? std::optional(*heap_bytes + reserved_bytes.value_or(0)) : std::nullopt;
}

std::optional<int64_t> MemorySample::CapacityBytes() const {
  const std::optional<int64_t> used = UsedBytes();
  return used && free_bytes ? std::optional(*used + *free_bytes) : std::nullopt;
}

void SortAndMatchReleases(SpillVector<MemorySample>& samples) {
  std::ranges::stable_sort(samples, {}, &MemorySample::time);
  absl::flat_hash_map<uint64_t, const MemorySample*> live;
  for (MemorySample& sample : samples) {
    if (!sample.address) continue;
    if (sample.is_allocation) {
      live[*sample.address] = &sample;
    } else if (const auto found = live.find(*sample.address); found != live.end()) {
      const MemorySample& allocation = *found->second;
      sample.purpose = allocation.purpose;
      if (!sample.block_bytes) sample.block_bytes = allocation.block_bytes;
      if (!sample.requested_bytes) sample.requested_bytes = allocation.requested_bytes;
      live.erase(found);
    }
  }
}

std::string_view NameOf(MemoryKind kind) {
  constexpr std::string_view kNames[] = {
      "parameters", "optimizer state", "gradients", "activations", "temporaries",    "inputs",
      "outputs",    "constants",       "padding",   "reserved",    "before capture", "unknown"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace fleetprof
