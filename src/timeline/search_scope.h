// Which of the events of one name a search is about. A link gives all that its row knows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "timeline/track.h"

namespace fleetprof {

class TimelineIndex;

// What is absent, like an empty list, leaves all in. Times are nanoseconds on the session's clock.
struct SearchScope {
  // Empty text asks for the events that have none.
  using Text = std::optional<std::string>;
  // What the name is of. An op's events are those that the op tables count.
  enum class Subject : uint8_t { kAny, kOp, kCollective };

  std::string typed;  // All of the rest as text, which tells scopes apart.
  Subject subject = Subject::kAny;
  std::vector<std::string> hosts;
  StepRange steps;
  // As the tables' columns of these names have them.
  Text device;
  Text track;
  Text program;
  Text program_id;
  Text op;
  Text framework_op;
  Text source;
  Text inputs;
  Text group;
  Text group_key;

  // Either of these leaves one event: that which starts nearest to the middle of `start` and lasts
  // most nearly `duration`, or that which has the most time within `longest_in`.
  std::optional<TimeRange> start;
  std::optional<double> duration;
  std::optional<TimeRange> longest_in;

  // An event is in the scope if its track, its type or its collective, and the event itself are.
  bool Holds(const TimelineHost& host) const;
  bool Holds(const TimelineTrack& row) const;
  bool Holds(const CollectiveId& id) const;
  bool Holds(TimelineEvent at) const;
  // It may read the host's profile, and throws ReadFailure if that fails.
  bool HoldsType(const TimelineIndex& index, const TimelineTrack& row, uint32_t type) const;

  // The lowest is that of the one event.
  double RankOf(TimelineEvent at) const;
};

}  // namespace fleetprof
