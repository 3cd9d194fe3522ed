// Whole columns of `events`, read where they lie. SQLite would take 50 ns for each cell.
#pragma once

#include <span>
#include <vector>

#include "query/event_values.h"
#include "table/columnar.h"

namespace fleetprof::sql {

// Events in the order in which they were added, kept as runs of neighbours.
class EventList {
 public:
  struct Run {
    TrackEvents* events;
    size_t first_row;  // In its track.
    size_t size;
    size_t position;  // Of its first event in the list.
  };

  // `index` must outlive this, and the columns.
  explicit EventList(EventIndex& index) : index_(&index) {}

  void Add(IdRange ids);
  size_t size() const { return runs_.empty() ? 0 : runs_.back().position + runs_.back().size; }
  std::span<const Run> runs() const { return runs_; }

 private:
  EventIndex* index_;
  SpillVector<Run> runs_;
};

struct NamedEventColumn {
  std::string name;
  EventColumn column;
};

ValueType TypeOfEventColumn(EventColumn column);

// The columns refer to `list`. Nothing if a count is too large for its column's type.
std::optional<ColumnarTable> ColumnsOf(const EventList& list,
                                       std::span<const NamedEventColumn> columns);

}  // namespace fleetprof::sql
