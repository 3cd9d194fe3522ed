// Lets several cores work on one long track.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "model/trace.h"

namespace fleetprof {

// Rows of a track. No event of one stretch overlaps or touches an event of another.
struct TrackStretch {
  size_t begin;
  size_t end;
};

// All rows in order, in at least one stretch, and about `length` in each where the track has gaps.
// All but the first begin with an event that `may_begin`. The cuts do not depend on the number of
// cores, so neither do sums over them.
std::vector<TrackStretch> StretchesOf(const Track& track, size_t length,
                                      const std::function<bool(size_t event)>& may_begin = {});

// Long enough to be worth a task, and the merging of a result for each of `types`.
inline size_t StretchLength(size_t types) { return (size_t{1} << 16) + 32 * types; }

}  // namespace fleetprof
