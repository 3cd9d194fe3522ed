#include "analysis/host/memory_peak.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/host/host_view.h"

namespace fleetprof {
namespace {

// Replays the allocator's samples up to and including `last`.
std::vector<LiveBlocks> LiveAt(const Allocator& allocator, const MemorySample& last) {
  absl::flat_hash_map<uint64_t, const MemorySample*> by_address;
  for (const MemorySample& sample : std::span(allocator.samples.data(), &last + 1)) {
    if (!sample.address) continue;
    if (sample.is_allocation) {
      by_address[*sample.address] = &sample;
    } else {
      by_address.erase(*sample.address);
    }
  }
  std::map<std::tuple<uint32_t, std::optional<int64_t>, std::optional<int64_t>>, uint64_t> counts;
  for (const auto& [address, sample] : by_address) {
    ++counts[{sample->purpose, sample->block_bytes, sample->requested_bytes}];
  }

  std::vector<LiveBlocks> live;
  for (const auto& [key, count] : counts) {
    const auto& [purpose, block_bytes, requested_bytes] = key;
    live.push_back({allocator.purposes[purpose], block_bytes, requested_bytes, count});
    int64_t total = 0;
    if (block_bytes && !__builtin_mul_overflow(*block_bytes, count, &total)) {
      live.back().total_bytes = total;
    }
  }
  std::ranges::sort(live, [](const LiveBlocks& a, const LiveBlocks& b) {
    return std::tie(b.total_bytes, a.purpose, a.block_bytes, a.requested_bytes) <
           std::tie(a.total_bytes, b.purpose, b.block_bytes, b.requested_bytes);
  });
  return live;
}

std::optional<int64_t> Remainder(int64_t heap_bytes, std::span<const LiveBlocks> live) {
  for (const LiveBlocks& blocks : live) {
    if (!blocks.total_bytes || *blocks.total_bytes > heap_bytes) return std::nullopt;
    heap_bytes -= *blocks.total_bytes;
  }
  return heap_bytes;
}

AllocatorUse UseOf(const HostView& host, const Allocator& allocator) {
  AllocatorUse use{.name = allocator.name, .is_on_host = allocator.is_on_host};
  const MemorySample* peak = nullptr;
  for (const MemorySample& sample : allocator.samples) {
    if (!IsInSelectedSteps(host, sample)) continue;
    ++(sample.is_allocation ? use.allocations : use.releases);
    use.lifetime_peak_bytes = std::max(use.lifetime_peak_bytes, sample.lifetime_peak_bytes);
    if (sample.heap_bytes && (peak == nullptr || sample.UsedBytes() >= peak->UsedBytes())) {
      peak = &sample;
    }
  }
  if (peak != nullptr) {
    std::vector<LiveBlocks> live = LiveAt(allocator, *peak);
    const std::optional<int64_t> older = Remainder(peak->heap_bytes.value_or(0), live);
    use.peak = {*peak, StepOf(host, *peak), std::move(live), older};
  }
  return use;
}

}  // namespace

absl::StatusOr<std::vector<AllocatorUse>> UseOfAllocators(const HostView& host) {
  FP_ASSIGN_OR_RETURN(const std::vector<Allocator> allocators,
                      host.importer().ReadAllocators(host.model));
  std::vector<AllocatorUse> uses;
  for (const Allocator& allocator : allocators) {
    AllocatorUse use = UseOf(host, allocator);
    if (use.allocations + use.releases > 0) uses.push_back(std::move(use));
  }
  return uses;
}

bool IsInSelectedSteps(const HostView& host, const MemorySample& sample) {
  return host.WindowOf(sample.plane).Holds(sample.time);
}

std::optional<int64_t> StepOf(const HostView& host, const MemorySample& sample) {
  const Steps& steps = host.all_steps.On(sample.plane);
  const std::optional<size_t> index = steps.At(sample.time);
  return index ? std::optional(steps.list[*index].number) : std::nullopt;
}

}  // namespace fleetprof
