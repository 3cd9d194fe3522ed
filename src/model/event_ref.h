#pragma once

#include <compare>
#include <cstdint>

#include "model/intervals.h"

namespace fleetprof {

// One event of a trace, by its indexes.
struct EventRef {
  uint32_t plane;
  uint32_t track;
  uint32_t event;

  auto operator<=>(const EventRef&) const = default;
};

inline Interval SpanOf(const Trace& trace, EventRef ref) {
  const Track& track = trace.planes[ref.plane].tracks[ref.track];
  return {track.start[ref.event], track.end(ref.event)};
}

inline const EventType& TypeOf(const Trace& trace, EventRef ref) {
  const Plane& plane = trace.planes[ref.plane];
  return plane.types[plane.tracks[ref.track].type[ref.event]];
}

}  // namespace fleetprof
