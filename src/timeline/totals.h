// What the events of an area of the timeline add up to.
#pragma once

#include <span>

#include "table/table.h"
#include "timeline/picture.h"

namespace fleetprof {

// A row for each name, the most self time first. It counts every event that touches the range, and
// the part of its time that lies within. Rows that repeat others, such as name scopes, stay apart.
Table TotalsOf(std::span<const TimelineTrack* const> tracks, TimeRange range);

}  // namespace fleetprof
