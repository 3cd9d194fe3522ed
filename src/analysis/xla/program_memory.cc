#include "analysis/xla/program_memory.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace fleetprof {
namespace {

using hlo::HeapEvent;

// Replays one heap, as if nothing else were in its memory space.
class HeapReplay {
 public:
  explicit HeapReplay(const std::vector<hlo::Buffer>& buffers) : buffers_(buffers) {}

  absl::StatusOr<MemorySpace> Run(const std::vector<HeapEvent>& events) && {
    for (const HeapEvent& event : events) {
      if (!Apply(event)) return absl::DataLossError("its buffer assignment frees what is not live");
      heap_.changes.push_back({event.kind, buffers_[event.buffer], bytes_, padding_bytes_});
      if (bytes_ <= heap_.peak_bytes) continue;
      heap_.peak_bytes = bytes_;
      heap_.peak_position = heap_.changes.size();
    }
    std::erase_if(lives_, [&](const LiveBuffer& life) {
      return life.from > heap_.peak_position ||
             life.until.value_or(SIZE_MAX) <= heap_.peak_position;
    });
    heap_.at_peak = std::move(lives_);
    return std::move(heap_);
  }

 private:
  // Memory that several buffers may share. It goes by the first of them.
  struct Block {
    size_t holders = 0;
    size_t life = 0;
  };

  uint32_t OwnerOf(uint32_t buffer) const {
    const auto found = owners_.find(buffer);
    return found == owners_.end() ? buffer : found->second;
  }

  bool Apply(const HeapEvent& event) {
    if (event.kind == HeapEvent::Kind::kShare) {
      const uint32_t first = OwnerOf(event.shared_with);
      owners_[event.buffer] = first;
    }
    const uint32_t owner = OwnerOf(event.buffer);
    const hlo::Buffer& buffer = buffers_[owner];
    const size_t position = heap_.changes.size() + 1;
    Block& block = blocks_[owner];
    if (event.kind != HeapEvent::Kind::kFree) {
      if (block.holders++ > 0) return true;
      block.life = lives_.size();
      lives_.push_back({buffer, position});
      bytes_ += buffer.bytes;
      padding_bytes_ += buffer.PaddingBytes();
      return true;
    }
    if (block.holders == 0) return false;
    if (--block.holders > 0) return true;
    lives_[block.life].until = position;
    bytes_ -= buffer.bytes;
    padding_bytes_ -= buffer.PaddingBytes();
    return true;
  }

  const std::vector<hlo::Buffer>& buffers_;
  absl::flat_hash_map<uint32_t, uint32_t> owners_;
  absl::flat_hash_map<uint32_t, Block> blocks_;
  std::vector<LiveBuffer> lives_;
  uint64_t bytes_ = 0;
  uint64_t padding_bytes_ = 0;
  MemorySpace heap_;
};

void AddAlwaysLive(const hlo::Buffer& buffer, MemorySpace& space) {
  space.always_live_bytes += buffer.bytes;
  space.always_live_padding_bytes += buffer.PaddingBytes();
  space.peak_bytes += buffer.bytes;
  space.at_peak.push_back({buffer});
}

// Heaps have no common order, but each has memory to itself. So the largest of a space is followed,
// and the others hold their peaks throughout.
absl::StatusOr<MemorySpaces> ReplayHeaps(const hlo::BufferAssignment& assignment) {
  std::map<int64_t, std::vector<MemorySpace>> heaps_by_space;
  for (const std::vector<HeapEvent>& events : assignment.heaps) {
    if (events.empty()) continue;
    FP_ASSIGN_OR_RETURN(MemorySpace heap, HeapReplay(assignment.buffers).Run(events));
    heaps_by_space[assignment.buffers[events[0].buffer].memory_space].push_back(std::move(heap));
  }
  MemorySpaces spaces;
  for (auto& [number, heaps] : heaps_by_space) {
    const auto largest = std::ranges::max_element(heaps, {}, &MemorySpace::peak_bytes);
    MemorySpace& space = spaces[number] = std::move(*largest);
    heaps.erase(largest);
    for (const MemorySpace& other : heaps) {
      for (const LiveBuffer& live : other.at_peak) AddAlwaysLive(live.buffer, space);
    }
  }
  return spaces;
}

}  // namespace

absl::StatusOr<MemorySpaces> PlanMemory(const hlo::Module& module) {
  FP_ASSIGN_OR_RETURN(const hlo::BufferAssignment assignment, hlo::ReadBufferAssignment(module));
  FP_ASSIGN_OR_RETURN(MemorySpaces spaces, ReplayHeaps(assignment));
  std::vector<bool> on_heap(assignment.buffers.size());
  for (const std::vector<HeapEvent>& events : assignment.heaps) {
    for (const HeapEvent& event : events) on_heap[event.buffer] = true;
  }
  for (const hlo::Allocation& allocation : assignment.allocations) {
    if (allocation.whole.bytes == 0) continue;
    MemorySpace& space = spaces[allocation.whole.memory_space];
    space.allocated_bytes += allocation.whole.bytes;
    const bool is_heap = allocation.whole.kind == hlo::BufferKind::kTemporary &&
                         std::ranges::any_of(allocation.buffers,
                                             [&](uint32_t each) -> bool { return on_heap[each]; });
    if (!is_heap) AddAlwaysLive(allocation.whole, space);
  }
  return spaces;
}

}  // namespace fleetprof
