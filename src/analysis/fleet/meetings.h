// Matches the calls that several devices made of one collective.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/clock.h"
#include "analysis/fleet/member.h"

namespace fleetprof {

// One call by all members of a group. Times are picoseconds on the session's clock.
struct Meeting {
  double last_started;
  size_t last_member;  // The one that started last.
  bool complete;       // Every member recorded it.
};

// The devices that take part in a collective together.
struct Group {
  const CollectiveId* id;
  const Collective* collective;  // As its first host has it.
  std::vector<Member> members;   // In order of their devices; there may be only one.
  // Beside the calls of the first member.
  std::vector<Meeting> meetings;

  double EndOf(size_t meeting) const { return members.front().End(meeting); }

  // Visits each of the member's calls that belongs to a meeting. Calls are paired in sequence for
  // as long as they end together, so one that a host failed to record misleads no other.
  void Pair(const Member& member,
            const std::function<void(size_t call, size_t meeting)>& visit) const;
};

// Every call of every host is in exactly one group. The groups point into `hosts`.
std::vector<Group> FindGroups(std::span<const HostSummary> hosts,
                              std::span<const HostClock> clocks);

}  // namespace fleetprof
