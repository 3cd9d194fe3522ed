#include "analysis/job/process_groups.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/job/replica_groups.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// All who call a collective, among the hosts of one clock.
std::vector<ProcessGroup> FindCallers(std::span<const HostSummary> hosts,
                               std::span<const HostClock> clocks) {
  std::map<CollectiveId, std::map<size_t, ProcessGroup>> by_id;
  for (size_t h = 0; h < hosts.size(); ++h) {
    for (const auto& [id, collective] : hosts[h].collectives) {
      ProcessGroup& all = by_id[id].try_emplace(clocks[h].root, ProcessGroup{&id, &collective}).first->second;
      for (const auto& [unit, calls] : collective.by_unit) {
        all.members.push_back({{h, unit}, &calls, clocks[h].shift});
      }
    }
  }
  std::vector<ProcessGroup> callers;
  for (auto& [id, by_clock] : by_id) {
    for (auto& [root, all] : by_clock) callers.push_back(std::move(all));
  }
  // The first of several with the same groups is the one that they are told from.
  std::ranges::stable_sort(callers, std::greater(), [](const ProcessGroup& all) {
    return std::pair(all.collective->EndsTogether(), all.members.front().size());
  });
  return callers;
}

void MatchCalls(ProcessGroup& group) {
  std::vector<size_t> present(group.members.front().size());
  group.calls.assign(present.size(), {-HUGE_VAL, 0, false});
  for (size_t m = 0; m < group.members.size(); ++m) {
    const Member& member = group.members[m];
    group.Pair(member, [&](size_t call, size_t index) {
      CollectiveCall& matched = group.calls[index];
      if (member.Started(call) > matched.last_started) matched.last_member = m;
      matched.last_started = std::max(matched.last_started, member.Started(call));
      matched.complete = ++present[index] == group.members.size();
    });
  }
}

}  // namespace

void ProcessGroup::Pair(const Member& member,
                 const std::function<void(size_t call, size_t matched)>& visit) const {
  const Member& first = members.front();
  const size_t count = first.size();
  // Half the usual distance between two calls.
  const double tolerance = count == 1 ? std::max(first.End(0) - first.Started(0), 1e9)
                                      : (first.End(count - 1) - first.End(0)) / (2.0 * (count - 1));
  const auto fits = [&](size_t call, size_t matched) {
    return matched < count && std::abs(member.End(call) - first.End(matched)) <= tolerance;
  };
  std::optional<size_t> next;
  for (size_t call = 0; call < member.size(); ++call) {
    size_t matched = &member == &first ? call : next.value_or(count);
    if (!fits(call, matched)) matched = first.EndingNearest(member.End(call));
    if (matched < next || !fits(call, matched)) continue;
    visit(call, matched);
    next = matched + 1;
  }
}

std::vector<ProcessGroup> FindProcessGroups(std::span<const HostSummary> hosts,
                              std::span<const HostClock> clocks) {
  std::map<std::pair<GroupLayout, std::vector<Device>>, std::vector<std::vector<size_t>>> splits;
  std::vector<ProcessGroup> groups;
  for (const ProcessGroup& all : FindCallers(hosts, clocks)) {
    std::vector<Device> devices;
    devices.reserve(all.members.size());
    for (const Member& member : all.members) devices.push_back(member.device);
    auto& split = splits[{all.collective->groups, std::move(devices)}];
    if (split.empty()) split = SplitIntoGroups(all.members, all.collective->groups);
    for (const std::vector<size_t>& indexes : split) {
      ProcessGroup& group = groups.emplace_back(ProcessGroup{all.id, all.collective});
      for (const size_t m : indexes) group.members.push_back(all.members[m]);
    }
  }
  ParallelFor(groups.size(), [&](size_t i) { MatchCalls(groups[i]); });
  return groups;
}

}  // namespace fleetprof
