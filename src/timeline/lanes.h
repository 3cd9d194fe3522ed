// Spreads a track's events over lanes in which none overlap: children under parents, and
// asynchronous events wherever there is room.
#pragma once

#include <cstdint>
#include <vector>

#include "model/trace.h"

namespace fleetprof {

struct Lanes {
  Column<uint32_t> events;      // Lane after lane, each in order of time.
  std::vector<uint32_t> sizes;  // None is 0.
};

// Works on `pieces` parts of the track at once. The result does not depend on their number.
Lanes SpreadOverLanes(const Track& track, size_t pieces);

}  // namespace fleetprof
