// Chooses the few rows of a host that tell most about one moment, for a picture that cannot scroll
// through all of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "timeline/picture.h"

namespace fleetprof {

struct ExcerptRequest {
  TimeRange range;
  const Matches* cause = nullptr;        // The events that the picture is about, if any.
  std::span<const std::string> devices;  // Those that it is about, such as "GPU:3".
  size_t most_tracks = 1;
  size_t most_rows = 1;  // Of each track.
};

struct ExcerptTrack {
  const TimelineTrack* track;
  std::vector<TimelineLane> lanes;  // All that have an event in the range, the outermost first.
  // A lane each, but the last holds the rest: those with only slivers, and those that have no room.
  // Outer lanes that a single event mostly fills give way first.
  std::vector<std::vector<TimelineLane>> rows;
  bool is_central = false;  // It is the thread that runs the steps, or has most of the cause.
};

struct HostExcerpt {
  std::vector<ExcerptTrack> tracks;  // In the order of display.
  size_t left_out = 0;               // Other tracks with an event in the range.
};

// The central tracks and the steps come first, then those that run ops. Throws ReadFailure.
HostExcerpt ExcerptOf(const TimelineIndex& index, size_t host, const ExcerptRequest& request);

}  // namespace fleetprof
