// Sorts events by their text columns. Those follow from an event's track and type, so only the
// distinct texts are compared. SQLite's own sort takes ten times as long as reading the events.
#pragma once

#include <span>
#include <vector>

#include "query/event_index.h"
#include "query/virtual_table.h"

namespace fleetprof::sql {

// Some of a track's events, in rising order.
struct EventRun {
  TrackEvents* events = nullptr;
  const uint32_t* listed = nullptr;
  IdRange positions;  // In `listed` if there is such a list; else they are the rows themselves.

  size_t RowAt(int64_t position) const { return listed == nullptr ? position : listed[position]; }
};

struct OrderedEvents {
  SpillVector<EventRun> runs;  // None is empty.
  std::vector<Column<uint32_t>> lists;
};

// As SQLite sorts: nulls first, then by bytes. Events of equal texts stay in the order given.
OrderedEvents OrderEvents(std::span<const EventRun> runs, std::span<const OrderTerm> order);

}  // namespace fleetprof::sql
