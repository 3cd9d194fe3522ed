#include "analysis/job/process_groups.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <absl/container/flat_hash_map.h>
#include "analysis/job/possible_groups.h"
#include "analysis/job/replica_groups.h"
#include "analysis/job/send_pairs.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

using Source = ProcessGroup::Source;

// All who call a collective, among the hosts of one clock.
std::vector<ProcessGroup> FindCallers(std::span<const HostSummary> hosts,
                                      std::span<const HostClock> clocks) {
  std::map<CollectiveId, std::map<size_t, ProcessGroup>> by_id;
  for (size_t h = 0; h < hosts.size(); ++h) {
    for (const auto& [id, collective] : hosts[h].collectives) {
      ProcessGroup& all =
          by_id[id]
              .try_emplace(clocks[h].root, ProcessGroup{Source::kUnknown, &collective})
              .first->second;
      for (const auto& [unit, calls] : collective.by_unit) {
        all.members.push_back({{h, unit},
                               &id,
                               &calls,
                               clocks[h].shift,
                               clocks[h].root_uncertainty,
                               hosts[h].devices == 0});
      }
    }
  }
  std::vector<ProcessGroup> callers;
  for (auto& [id, by_clock] : by_id) {
    for (auto& [root, all] : by_clock) callers.push_back(std::move(all));
  }
  // The first of several with the same groups is the one that they are told from.
  std::ranges::stable_sort(callers, std::greater(), [](const ProcessGroup& all) {
    return std::pair(all.collective->IsBarrier(), all.members.front().size());
  });
  return callers;
}

std::vector<ChosenGroup> ChooseGroups(std::span<const HostSummary> hosts, const ProcessGroup& all) {
  if (all.collective->possible_groups.empty() || !all.collective->IsBarrier()) return {};
  std::vector<std::span<const std::string>> possible;
  possible.reserve(all.members.size());
  for (const Member& member : all.members)
    possible.emplace_back(hosts[member.device.host].collectives.at(*member.id).possible_groups);
  return ChooseAmongPossibleGroups(all.members, possible);
}

// False if the numbers do not hold up: calls with equal ones must mostly meet in time.
bool PairByNumbers(const ProcessGroup& group, const Member& member, double tolerance,
                   const std::function<void(size_t call, size_t shared)>& visit) {
  const Member& first = group.members.front();
  const std::vector<int64_t>& own = member.calls->sequence;
  absl::flat_hash_map<int64_t, size_t> by_number;
  for (const int64_t number : first.calls->sequence)
    by_number.try_emplace(number, by_number.size());
  if (by_number.size() != first.size()) return false;
  std::vector<std::pair<size_t, size_t>> pairs;
  size_t meetings = 0;
  for (size_t call = 0; call < own.size(); ++call) {
    const auto found = by_number.extract(own[call]);
    if (!found) continue;
    const size_t shared = pairs.emplace_back(call, found.mapped()).second;
    meetings += std::max(member.Started(call), first.Started(shared)) <=
                std::min(member.End(call), first.End(shared)) + tolerance;
  }
  if (2 * meetings <= pairs.size()) return false;
  for (const auto& [call, shared] : pairs) visit(call, shared);
  return true;
}

void MatchCalls(ProcessGroup& group) {
  std::vector<size_t> present(group.members.front().size());
  group.calls.assign(present.size(), {-HUGE_VAL, 0, false});
  for (size_t m = 0; m < group.members.size(); ++m) {
    const Member& member = group.members[m];
    group.Pair(member, [&](size_t call, size_t index) {
      CollectiveCall& shared = group.calls[index];
      if (member.Started(call) > shared.last_started) shared.last_member = m;
      shared.last_started = std::max(shared.last_started, member.Started(call));
      shared.complete = ++present[index] == group.members.size();
    });
  }
}

}  // namespace

void ProcessGroup::Pair(const Member& member,
                        const std::function<void(size_t call, size_t shared)>& visit) const {
  const Member& first = members.front();
  const size_t count = first.size();
  // Half the usual distance between two calls.
  const double tolerance = count == 1 ? std::max(first.End(0) - first.Started(0), 1e9)
                                      : (first.End(count - 1) - first.End(0)) / (2.0 * (count - 1));
  const auto fits = [&](size_t call, size_t shared) {
    return shared < count && std::abs(member.End(call) - first.End(shared)) <= tolerance;
  };
  if (collective->counts_calls && PairByNumbers(*this, member, tolerance, visit)) return;
  std::optional<size_t> next;
  for (size_t call = 0; call < member.size(); ++call) {
    size_t shared = &member == &first ? call : next.value_or(count);
    if (!fits(call, shared)) shared = first.EndingNearest(member.End(call));
    if (shared < next || !fits(call, shared)) continue;
    visit(call, shared);
    next = shared + 1;
  }
}

std::string_view NameOf(ProcessGroup::Source source) {
  constexpr std::string_view kNames[] = {"stated", "inferred", "unknown"};
  return kNames[static_cast<size_t>(source)];
}

std::vector<ProcessGroup> FindProcessGroups(std::span<const HostSummary> hosts,
                                            std::span<const HostClock> clocks) {
  // Collectives with one stated layout have the same groups.
  std::map<std::pair<GroupLayout, std::vector<Device>>, std::vector<std::vector<size_t>>> splits;
  std::map<size_t, std::vector<Member>> unpaired;  // By the root of their clock.
  std::vector<ProcessGroup> groups;
  const auto add = [&](std::span<const Member> members, std::span<const size_t> indexes,
                       Source source) {
    const Member& first = members[indexes[0]];
    ProcessGroup& group = groups.emplace_back(
        ProcessGroup{source, &hosts[first.device.host].collectives.at(*first.id)});
    for (const size_t m : indexes) group.members.push_back(members[m]);
    group.name = first.id->group;
  };
  for (const ProcessGroup& all : FindCallers(hosts, clocks)) {
    const GroupLayout& layout = all.collective->groups;
    if (all.collective->IsSendOrReceive() && layout.count == 0) {
      std::ranges::copy(all.members,
                        std::back_inserter(unpaired[clocks[all.members[0].device.host].root]));
      continue;
    }
    if (const std::vector<ChosenGroup> chosen = ChooseGroups(hosts, all); !chosen.empty()) {
      for (const auto& [name, indexes] : chosen) {
        add(all.members, indexes, Source::kInferred);
        groups.back().name = name;
      }
      continue;
    }
    std::vector<Device> devices;
    devices.reserve(all.members.size());
    for (const Member& member : all.members) devices.push_back(member.device);
    auto& split = splits[{layout, std::move(devices)}];
    if (split.empty() || layout.count == 0) split = SplitIntoGroups(all.members, layout);
    // Where parallel groups end together, a part of any but the stated size is no group.
    const bool are_mixed = layout.size > 0 && std::ranges::any_of(split, [&](const auto& part) {
                             return part.size() > layout.size;
                           });
    for (const std::vector<size_t>& indexes : split) {
      const bool is_group = are_mixed ? indexes.size() == layout.size : indexes.size() > 1;
      add(all.members, indexes,
          HoldsAll(layout, all.members.size()) ? Source::kStated
          : is_group                           ? Source::kInferred
                                               : Source::kUnknown);
    }
  }
  for (const auto& [root, members] : unpaired) {
    for (const std::vector<size_t>& indexes : PairSendsAndReceives(members))
      add(members, indexes, indexes.size() > 1 ? Source::kInferred : Source::kUnknown);
  }
  ParallelFor(groups.size(), [&](size_t i) { MatchCalls(groups[i]); });
  return groups;
}

}  // namespace fleetprof
