// Draws a row of the screen, which may lay several lanes over each other.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "timeline/search.h"

namespace fleetprof {

struct TimelineLane {
  const TimelineTrack* track;
  uint32_t lane;
};

// Pixels that look alike.
struct PixelRun {
  uint32_t x;
  uint32_t width;
  uint64_t count;  // The events of all lanes that start in it.
  Activity activity;
  bool matches;
  // Of the one event that it shows. Null where it joins events too thin to tell apart.
  const EventType* type;
};

// Reads what drawing these will need, many parts at once, since a bucket is slow to answer each.
void PrepareToDraw(std::vector<const TimelineTrack*> tracks, TimeRange range, uint32_t width);

// In front are matches, then the kinds that say most about a slow step, then longer events.
// `matches` may be null.
std::vector<PixelRun> DrawRow(std::span<const TimelineLane> lanes, TimeRange range, uint32_t width,
                              const Matches* matches);

// The event that DrawRow would show if the range were one pixel.
std::optional<TimelineEvent> PickInRow(std::span<const TimelineLane> lanes, TimeRange range,
                                       const Matches* matches);

// How many stored events start in each of `bins` equal parts of the session.
std::vector<uint64_t> CountOverTime(const Timeline& timeline, uint32_t bins);

}  // namespace fleetprof
