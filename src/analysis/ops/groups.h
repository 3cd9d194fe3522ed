// Ops summed by something that they have in common.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "analysis/ops/measure.h"

namespace fleetprof {

struct OpGroup {
  std::vector<SessionOps::Entry> ops;  // In the order in which they were given.
  OpTotals sum;                        // Of their own parts.
};

// A group for each value of `key_of(facts)`, the one with the most self time first.
template <typename KeyOf>
std::vector<OpGroup> GroupOps(std::span<const SessionOps::Entry> ops, const KeyOf& key_of) {
  std::map<std::invoke_result_t<KeyOf, const OpFacts&>, size_t> places;
  std::vector<OpGroup> groups;
  for (const SessionOps::Entry& op : ops) {
    const auto [place, is_new] = places.try_emplace(key_of(*op.facts), groups.size());
    OpGroup& group = is_new ? groups.emplace_back() : groups[place->second];
    group.ops.push_back(op);
    group.sum.Add(op.totals.Own(*op.facts));
  }
  std::ranges::stable_sort(groups, std::greater(), [](const auto& each) { return each.sum.self; });
  return groups;
}

inline auto ProgramOf(const OpFacts& op) {
  return std::pair(std::string_view(op.key.program), op.key.program_id);
}

}  // namespace fleetprof
