#include <fmt/format.h>

#include "analysis/host/memory_peak.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct History {
  Allocator allocator;
  std::vector<std::optional<int64_t>> steps;  // Beside its samples.
};
using Histories = std::vector<History>;

absl::StatusOr<Histories> MapMemory(const HostView& host) {
  FP_ASSIGN_OR_RETURN(std::vector<Allocator> allocators,
                      host.importer().ReadAllocators(host.model));
  Histories histories;
  for (Allocator& allocator : allocators) {
    std::erase_if(allocator.samples,
                  [&](const MemorySample& sample) { return !IsInSelectedSteps(host, sample); });
    History& history = histories.emplace_back(History{std::move(allocator)});
    for (const MemorySample& sample : history.allocator.samples) {
      history.steps.push_back(StepOf(host, sample));
    }
  }
  return histories;
}

absl::StatusOr<Answer> ReduceMemory(const SessionView&,
                                    std::span<const HostPart<Histories>> hosts) {
  Rows rows;
  for (const HostPart<Histories>& host : hosts) {
    for (const auto& [allocator, steps] : host.part) {
      for (size_t i = 0; i < steps.size(); ++i) {
        const MemorySample& sample = allocator.samples[i];
        const BlockPurpose& purpose = allocator.purposes[sample.purpose];
        rows.push_back({host.host.name, allocator.name, host.SessionMs(sample.time), steps[i],
                        sample.is_allocation ? "allocate" : "release", sample.block_bytes,
                        sample.UsedBytes(), sample.reserved_bytes, sample.free_bytes,
                        sample.fragmentation, sample.requested_bytes,
                        sample.address ? Cell(fmt::format("{:#x}", *sample.address)) : Cell(),
                        TextOrNone(purpose.region), TextOrNone(purpose.element_type),
                        TextOrNone(purpose.shape), TextOrNone(purpose.op)});
      }
    }
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition MemoryTable() {
  constexpr Unit kBytes = Unit::kBytes;
  return {.name = "memory",
          .question = "How does memory use change over time?",
          .why_empty = kNoMemoryEvents,
          .columns = {{"host", Unit::kText, "The name of its file"},
                      {"allocator", Unit::kText, "As in `allocators`"},
                      {"start_ms", Unit::kMilliseconds, "On the session's clock"},
                      {"step", Unit::kNumber, "The step of that moment"},
                      {"event", Unit::kText, "`allocate` or `release`"},
                      {"block_bytes", kBytes, "The size of the block"},
                      {"used_bytes", kBytes, "Heap and reserved, after the event"},
                      {"reserved_bytes", kBytes, "The part set aside for stacks", kDetail},
                      {"free_bytes", kBytes, "After the event", kDetail},
                      {"fragmentation", Unit::kShare, "After the event, from 0 to 1", kDetail},
                      {"requested_bytes", kBytes, "What was asked for, before rounding", kDetail},
                      {"address", Unit::kText, "Of the block, in hexadecimal", kDetail},
                      {"region", Unit::kText, "Such as `output`, `temp` or `persist`", kDetail},
                      {"type", Unit::kText, "Of the tensor's elements", kDetail},
                      {"shape", Unit::kLongText, "Of the tensor", kDetail},
                      {"op", Unit::kLongText,
                       "The op that allocated the block, or released one older than the capture"}},
          .recipe = {MapMemory, ReduceMemory},
          .reads_all_hosts = true};
}

}  // namespace fleetprof
