#include <fmt/format.h>

#include "analysis/host/memory_peak.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

using Uses = std::vector<AllocatorUse>;

void AddPeak(const std::string& host, const std::string& allocator, const MemoryPeak& peak,
             Answer& answer) {
  const auto add = [&](const char* origin, const LiveBlocks& blocks) {
    const BlockPurpose& purpose = blocks.purpose;
    const std::optional<int64_t> total = blocks.total_bytes;
    answer.rows.push_back({host, allocator, origin, total,
                           total ? Ratio(*total, peak.sample.UsedBytes().value_or(0)) : Cell(),
                           blocks.count > 0 ? Cell(blocks.count) : Cell(), blocks.block_bytes,
                           blocks.requested_bytes, TextOrNone(purpose.region),
                           TextOrNone(purpose.element_type), TextOrNone(purpose.shape),
                           TextOrNone(purpose.op),
                           purpose.kind == MemoryKind::kUnknown ? Cell() : NameOf(purpose.kind)});
  };
  if (peak.older_bytes != 0) add("before capture", {.total_bytes = peak.older_bytes});
  if (peak.sample.reserved_bytes > 0) add("reserved", {.total_bytes = peak.sample.reserved_bytes});
  for (const LiveBlocks& blocks : peak.live) add("in capture", blocks);
  if (!peak.older_bytes) {
    answer.notes.push_back(fmt::format(
        "The blocks of {} on {} do not add up to its heap, because sizes or releases went "
        "unrecorded. Some may no longer be live, and what is older than the capture is unknown.",
        allocator, host));
  }
}

absl::StatusOr<Answer> ReduceMemoryPeak(const SessionView&, std::span<const HostPart<Uses>> hosts) {
  Answer answer;
  for (const HostPart<Uses>& host : hosts) {
    for (const AllocatorUse& use : host.part) {
      answer.why_empty = "no allocator recorded any memory in use";
      if (use.peak) AddPeak(host.host.name, use.name, *use.peak, answer);
    }
  }
  return answer;
}

}  // namespace

TableDefinition MemoryPeakTable() {
  constexpr Unit kBytes = Unit::kBytes;
  return {.name = "memory_peak",
          .question = "What fills each allocator at its peak?",
          .why_empty = kNoMemoryEvents,
          .columns = {{"host", Unit::kText, "The name of its file"},
                      {"allocator", Unit::kText, "As in `allocators`"},
                      {"origin", Unit::kText,
                       "Allocated `in capture` or `before capture`, or `reserved` for stacks"},
                      {"total_bytes", kBytes, "An allocator's rows add up to its peak"},
                      {"share", Unit::kShare, "Of the peak, from 0 to 1"},
                      {"count", Unit::kCount, "Live blocks that are alike in all that follows"},
                      {"block_bytes", kBytes, "The size of one", kDetail},
                      {"requested_bytes", kBytes, "What was asked for, before rounding", kDetail},
                      {"region", Unit::kText, "Such as `output`, `temp` or `persist`", kDetail},
                      {"type", Unit::kText, "Of the tensor's elements"},
                      {"shape", Unit::kLongText, "Of the tensor"},
                      {"op", Unit::kLongText, "The framework's op that allocated it"},
                      {"kind", Unit::kText, "As in `memory_use`, where the op tells", kWhereKnown}},
          .recipe = {UseOfAllocators, ReduceMemoryPeak},
          .needs_only_steps = true};
}

}  // namespace fleetprof
