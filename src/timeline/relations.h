// The events that have to do with one event: on other tracks, and on other hosts.
#pragma once

#include <optional>
#include <vector>

#include "timeline/index.h"

namespace fleetprof {

struct Flows {
  // What launched the event. On a track that runs ops it may instead be what launched the program
  // or the task around the event.
  std::vector<TimelineEvent> causes;
  std::vector<TimelineEvent> effects;
};

// None for a derived row. The first call for a host reads its file again.
absl::StatusOr<Flows> FlowsOf(const TimelineIndex& index, TimelineEvent event);

// One device's call of a collective. Times are nanoseconds.
struct Arrival {
  TimelineEvent call;  // Of an asynchronous pair, the half that waits.
  std::string_view device;
  double arrival_ns;  // Since the session's first event.
  // The part of its time blocked that the last arrival explains. Absent unless all recorded it.
  std::optional<double> wait_ns;
};

// The calls that meet in the same collective as the event, in order of hosts and devices. Empty if
// it is no collective.
std::vector<Arrival> ArrivalsAt(const TimelineIndex& index, TimelineEvent event);

// Whether the event is the op of a call of one of those collectives of its host. Of an asynchronous
// pair, only the second half is.
bool IsCallOf(std::span<const Collective* const> collectives, TimelineEvent event);

}  // namespace fleetprof
