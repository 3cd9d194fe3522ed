#include "analysis/xla/memory_use.h"
#include <fmt/core.h>
#include <algorithm>
#include "base/text.h"
#include "present/tables/tree_rows.h"
#include "present/tables/xla/program_choice.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct HostMemory {
  Programs programs;
  std::vector<AllocatorUse> allocators;
};

using MemoryParts = std::span<const HostPart<HostMemory>>;

absl::StatusOr<HostMemory> MapMemoryUse(const HostView& host) {
  HostMemory memory;
  FP_ASSIGN_OR_RETURN(memory.programs, MapAllPrograms(host));
  FP_ASSIGN_OR_RETURN(memory.allocators, UseOfAllocators(host));
  std::erase_if(memory.allocators, [&](const AllocatorUse& use) {
    return !use.peak || (use.is_on_host && host.model.UsesAccelerators());
  });
  return memory;
}

using SizedRows = std::vector<std::pair<uint64_t, std::string>>;

// The largest first. Repeats are one row while each has half of what the largest has.
SizedRows FoldLayers(const std::map<std::string, uint64_t>& layers) {
  std::map<std::string, std::multimap<uint64_t, std::string_view, std::greater<>>> by_pattern;
  for (const auto& [layer, bytes] : layers) by_pattern[PatternOfLayer(layer)].emplace(bytes, layer);
  SizedRows rows;
  for (const auto& [pattern, repeats] : by_pattern) {
    for (auto next = repeats.begin(); next != repeats.end();) {
      const uint64_t largest = next->first;
      uint64_t sum = 0;
      std::vector<std::string_view> paths;
      for (; next != repeats.end() && next->first >= largest - largest / 2; ++next) {
        sum += next->first;
        paths.push_back(next->second);
      }
      rows.emplace_back(sum, NameOfRepeats(paths));
    }
  }
  std::ranges::stable_sort(rows, std::greater(), &SizedRows::value_type::first);
  return rows;
}

Rows RowsOfUse(const MemoryUse& use, uint64_t peak, const Focus& focus) {
  std::vector<std::pair<uint64_t, MemoryKind>> kinds;
  for (const auto& [kind, layers] : use) {
    kinds.emplace_back(0, kind);
    for (const auto& [layer, bytes] : layers) kinds.back().first += bytes;
  }
  std::ranges::stable_sort(kinds, std::greater(), [](const auto& each) { return each.first; });
  TreeRows rows(focus);
  for (const auto& [sum, kind] : kinds) {
    rows.Add(0, {sum, Ratio(sum, peak), NameOf(kind), NameOf(kind), Cell()});
    const SizedRows layers = FoldLayers(use.at(kind));
    if (layers.size() == 1 && layers[0].second.empty()) continue;
    for (const auto& [bytes, layer] : layers)
      rows.Add(1, {bytes, Ratio(bytes, peak), layer.empty() ? "(outside any layer)" : layer,
                   NameOf(kind), TextOrNone(layer)});
  }
  return std::move(rows).Take();
}

// The one that needs the most main memory, of those that ran if any did. Empty if none has a plan.
std::string LargestProgram(const Programs& programs) {
  std::pair<bool, uint64_t> most{false, 0};
  std::string largest;
  for (const auto& [key, program] : programs) {
    if (program.module == nullptr || (most.first && program.ops.empty())) continue;
    const std::pair own(!program.ops.empty(),
                        PlanMemory(*program.module).value_or(MemorySpaces())[0].peak_bytes);
    if (own.second > 0 && own > most) std::tie(most, largest) = std::pair(own, key.ToString());
  }
  return largest;
}

absl::StatusOr<Answer> AnswerFromPlan(const ChosenProgram& chosen, const Focus& focus) {
  FP_ASSIGN_OR_RETURN(MemorySpaces spaces, PlanMemory(chosen.module));
  return Answer{
      RowsOfUse(UseAtPeak(chosen.module, spaces[0]), spaces[0].peak_bytes, focus),
      fmt::format("the capture has no buffer assignment for {}", chosen.key.ToString()),
      {fmt::format("This is the compiler's plan for {}{}, which peaks at {} on a device. Arrays "
                   "that it is not given are not in it.",
                   chosen.key.ToString(), focus.program.empty() ? ", the largest program" : "",
                   FormatBytes(spaces[0].peak_bytes))}};
}

struct Fullest {
  const HostSummary* host = nullptr;
  const AllocatorUse* allocator = nullptr;
};

// An allocator that failed, or else the one with the highest peak.
Fullest FullestAllocator(MemoryParts hosts) {
  Fullest fullest;
  std::pair<bool, std::optional<int64_t>> most;
  for (const HostPart<HostMemory>& host : hosts) {
    const std::optional<MemoryOutline::Failure>& failure = host.host.memory.first_failure;
    for (const AllocatorUse& use : host.part.allocators) {
      const std::pair own(failure && failure->allocator == use.name, use.peak->sample.UsedBytes());
      if (own > most) std::tie(most, fullest) = std::pair(own, Fullest{&host.host, &use});
    }
  }
  return fullest;
}

Answer AnswerFromAllocator(const Fullest& fullest, const Focus& focus) {
  const MemoryPeak& peak = *fullest.allocator->peak;
  const auto bytes = static_cast<uint64_t>(peak.sample.UsedBytes().value_or(0));
  Answer answer{.rows = RowsOfUse(UseAtPeak(peak), bytes, focus)};
  if (const auto& failure = fullest.host->memory.first_failure)
    answer.notes.push_back(fmt::format("{} failed to allocate {}.", failure->allocator,
                                       failure->bytes ? FormatBytes(*failure->bytes) : "a block"));
  answer.notes.push_back(fmt::format("This is {} of {}, which peaks at {}.",
                                     fullest.allocator->name, fullest.host->name,
                                     FormatBytes(bytes)));
  if (peak.older_bytes > 0)
    answer.notes.emplace_back(
        "Nothing tells what was allocated before the capture; in training, most of it is "
        "parameters and optimizer state.");
  if (!peak.older_bytes)
    answer.notes.emplace_back(
        "Its blocks do not add up to that, because sizes or releases went unrecorded.");
  return answer;
}

absl::StatusOr<Answer> ReduceMemoryUse(const SessionView& session, MemoryParts hosts) {
  std::vector<HostPart<Programs>> programs;
  for (const HostPart<HostMemory>& host : hosts)
    programs.push_back({host.host, host.clock, host.part.programs});
  const Fullest fullest = FullestAllocator(hosts);
  // JAX's allocators name no op, and TensorFlow's know more than its few compiled clusters.
  const bool names_layers =
      fullest.allocator != nullptr &&
      std::ranges::any_of(fullest.allocator->peak->live,
                          [](const LiveBlocks& each) { return !each.purpose.layer.empty(); });
  Focus focus{.program = session.focus.program};
  if (focus.program.empty() && !names_layers)
    focus.program = LargestProgram(MergePrograms(programs));
  if (!focus.program.empty())
    return AnswerForProgram(focus, programs, [&](const ChosenProgram& chosen) {
      return AnswerFromPlan(chosen, session.focus);
    });
  return fullest.allocator == nullptr ? Answer() : AnswerFromAllocator(fullest, session.focus);
}

}  // namespace

TableDefinition MemoryUseTable() {
  return {
      .name = "memory_use",
      .question = "What fills a device's memory at its peak, by kind and layer?",
      .why_empty =
          "no program has a plan of its memory, and no allocator recorded its use; PyTorch's need "
          "profile_memory=True",
      .columns = TreeColumns(
          {{"bytes", Unit::kBytes, "On one device; the roots add up to the peak"},
           {"share", Unit::kShare, "Of the peak"},
           {"name", Unit::kLongText, "The kind for a root, else the layer"},
           {"kind", Unit::kText,
            "Such as `parameters`, `optimizer state`, `activations`, `temporaries` or `padding`",
            kDetail},
           {"layer", Unit::kLongText, "As in `layers`, with its repeats of like size", kDetail}}),
      .recipe = {MapMemoryUse, ReduceMemoryUse}};
}

}  // namespace fleetprof
