// Ops summed by something that they have in common.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <span>
#include <vector>

#include "analysis/host/op_totals.h"

namespace fleetprof {

struct OpGroup {
  std::vector<SessionOps::Entry> ops;  // In the order in which they were given.
  OpTotals sum;                        // Of their own parts.
};

// A group for each value of `key_of(facts)`, the one with the most self time first.
template <typename KeyOf>
std::vector<OpGroup> GroupOps(std::span<const SessionOps::Entry> ops, const KeyOf& key_of) {
  absl::flat_hash_map<std::invoke_result_t<KeyOf, const OpFacts&>, size_t> places;
  std::deque<OpGroup> groups;
  for (const SessionOps::Entry& op : ops) {
    const auto [place, is_new] = places.try_emplace(key_of(*op.facts), groups.size());
    OpGroup& group = is_new ? groups.emplace_back() : groups[place->second];
    group.ops.push_back(op);
    group.sum.Add(op.totals.Own(*op.facts));
  }
  // A group is large, so it is moved once.
  std::vector<OpGroup*> order;
  order.reserve(groups.size());
  for (OpGroup& group : groups) order.push_back(&group);
  std::ranges::stable_sort(order, std::greater(), [](OpGroup* each) { return each->sum.self; });
  std::vector<OpGroup> sorted;
  sorted.reserve(groups.size());
  for (OpGroup* group : order) sorted.push_back(std::move(*group));
  return sorted;
}

inline auto ProgramOf(const OpFacts& op) {
  return std::pair(std::string_view(op.key.program), op.key.program_id);
}

}  // namespace fleetprof
