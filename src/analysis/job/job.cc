#include "analysis/job/job.h"

#include <algorithm>

#include "analysis/job/shared_steps.h"

namespace fleetprof {

Job::Job(std::span<const HostSummary> all_hosts, std::span<const HostClock> their_clocks,
         StepRange steps)
    : hosts(all_hosts),
      clocks(their_clocks),
      asked(steps),
      counted(SharedSteps(hosts, clocks)),
      groups(FindProcessGroups(hosts, clocks)),
      messages(MatchLooseCalls(groups)),
      domains(MeasureWaiting(hosts, clocks, groups, steps)) {
  for (StepRange& range : counted) range = range.Within(steps);
}

Job Job::WithAllSteps() const {
  Job all = *this;
  all.asked = {};
  all.counted = SharedSteps(hosts, clocks);
  return all;
}

void Job::ForEachTie(const std::function<void(Device, Device, bool by_message)>& join) const {
  for (const ProcessGroup& group : groups) {
    for (const Member& member : group.members)
      join(group.members[0].device, member.device,
           group.collective->IsSendOrReceive() && group.members.size() == 2);
  }
  for (const auto& [first, second] : messages)
    join(groups[first.group].members[0].device, groups[second.group].members[0].device, true);
}

WorldSize FindWorldSize(std::span<const HostSummary> hosts) {
  WorldSize world;
  for (const HostSummary& host : hosts) {
    if (host.rank || host.world_size) {
      ++world.present;
      world.counts_ranks = true;
      world.expected =
          std::max<size_t>({world.expected, static_cast<size_t>(host.world_size.value_or(0)),
                            static_cast<size_t>(host.rank.value_or(0)) + 1});
    } else if (!host.collectives.empty()) {
      world.present += host.unit_names.size();
    }
    for (const auto& [id, collective] : host.collectives) {
      const GroupLayout& groups = collective.groups;
      world.expected = std::max({world.expected, groups.devices, groups.size});
    }
  }
  world.expected = std::max(world.expected, world.present);
  return world;
}

}  // namespace fleetprof
