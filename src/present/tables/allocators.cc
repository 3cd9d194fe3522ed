#include "analysis/host/memory_peak.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

using Uses = std::vector<AllocatorUse>;

absl::StatusOr<Answer> ReduceAllocators(const SessionView&, std::span<const HostPart<Uses>> hosts) {
  const MemoryPeak unknown;
  Rows rows;
  for (const HostPart<Uses>& host : hosts) {
    for (const AllocatorUse& use : host.part) {
      const MemoryPeak& peak = use.peak ? *use.peak : unknown;
      const MemorySample& sample = peak.sample;
      rows.push_back({host.host.name, use.name, sample.CapacityBytes(), sample.UsedBytes(),
                      Ratio(sample.UsedBytes().value_or(0), sample.CapacityBytes().value_or(0)),
                      use.peak ? Cell(host.SessionMs(sample.time)) : Cell(), peak.step,
                      use.lifetime_peak_bytes, sample.fragmentation, sample.heap_bytes,
                      sample.reserved_bytes, sample.free_bytes, use.allocations, use.releases});
    }
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition AllocatorsTable() {
  constexpr Unit kBytes = Unit::kBytes;
  return {
      .name = "allocators",
      .question = "How close does each allocator come to running out?",
      .why_empty = kNoMemoryEvents,
      .columns =
          {{"host", Unit::kText, "The name of its file"},
           {"allocator", Unit::kText, "Its own name, or `device N` on a TPU"},
           {"capacity_bytes", kBytes, "Used and free, at the peak"},
           {"peak_bytes", kBytes, "The highest use that an event recorded: heap and reserved"},
           {"peak_share", Unit::kShare, "Of the capacity, from 0 to 1"},
           {"start_ms", Unit::kMilliseconds,
            "When it last reached the peak, on the session's clock"},
           {"step", Unit::kNumber, "The step of that moment"},
           {"lifetime_peak_bytes", kBytes, "Since the process began; a TPU counts only its heap"},
           {"fragmentation", Unit::kShare,
            "At the peak: free memory outside the largest free block"},
           {"heap_bytes", kBytes, "In blocks, at the peak", kDetail},
           {"reserved_bytes", kBytes, "Set aside for programs' stacks, at the peak", kDetail},
           {"free_bytes", kBytes, "At the peak", kDetail},
           {"allocations", Unit::kCount, "Events that gave out a block", kDetail},
           {"releases", Unit::kCount, "Events that took one back", kDetail}},
      .recipe = {UseOfAllocators, ReduceAllocators},
      .reads_all_hosts = true};
}

}  // namespace fleetprof
