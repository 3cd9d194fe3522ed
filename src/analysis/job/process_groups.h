// Matches the calls that several devices made of one collective.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/job/clock.h"
#include "analysis/job/member.h"

namespace fleetprof {

// One call by all members of a group. Times are picoseconds on the session's clock.
struct CollectiveCall {
  double last_started;
  size_t last_member;  // The one that started last.
  bool complete;       // Every member recorded it.
};

// The devices that take part in a collective together.
struct ProcessGroup {
  // A file states a group only if that is all who call the collective. Others are told by their
  // members leaving it together. Unknown are a device that nothing ties to any other, which is by
  // itself, and parallel groups that end together, which are kept as one.
  enum class Source : uint8_t { kStated, kInferred, kUnknown };

  Source source;
  const Collective* collective;  // As its first host has it.
  std::vector<Member> members;   // In order of their devices; there may be only one.
  // Beside the calls of the first member.
  std::vector<CollectiveCall> calls;
  std::string_view name;  // Empty unless the files list it.

  double EndOf(size_t shared) const { return members.front().End(shared); }

  // Visits each of the member's calls that is one of the group's. Calls are paired by their
  // numbers, if they count them. Else they are paired in sequence for as long as they end together,
  // so one that a host failed to record misleads no other.
  void Pair(const Member& member,
            const std::function<void(size_t call, size_t shared)>& visit) const;
};

// "stated", "inferred" or "unknown", as in tables.
std::string_view NameOf(ProcessGroup::Source source);

// A send and its receive are a group of two. Every call of every host is in exactly one group. The
// groups point into `hosts`.
std::vector<ProcessGroup> FindProcessGroups(std::span<const HostSummary> hosts,
                                            std::span<const HostClock> clocks);

}  // namespace fleetprof
