#include "analysis/fleet/fleet.h"

#include <algorithm>

#include "analysis/fleet/shared_steps.h"

namespace fleetprof {

Fleet::Fleet(std::span<const HostSummary> all_hosts, std::span<const HostClock> their_clocks,
             StepRange steps)
    : hosts(all_hosts),
      clocks(their_clocks),
      counted(SharedSteps(hosts, clocks)),
      groups(FindGroups(hosts, clocks)),
      crowds(MeasureWaiting(hosts, clocks, groups, steps)) {
  for (StepRange& range : counted) range = range.Within(steps);
}

Attendance TakeAttendance(std::span<const HostSummary> hosts) {
  Attendance attendance;
  for (const HostSummary& host : hosts) {
    if (!host.collectives.empty()) attendance.present += host.unit_names.size();
    for (const auto& [id, collective] : host.collectives) {
      attendance.expected =
          std::max(attendance.expected, collective.groups.count * collective.groups.size);
    }
  }
  attendance.expected = std::max(attendance.expected, attendance.present);
  return attendance;
}

}  // namespace fleetprof
