// One host's rows of the timeline, made with no knowledge of the session, so that they can be
// stored.
#pragma once

#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/host_model.h"
#include "timeline/counter_index.h"
#include "timeline/density.h"
#include "timeline/derived/rows.h"
#include "timeline/zoom_index.h"

namespace fleetprof {

struct RowPlane {
  uint32_t index = 0;
  std::string name;
  Plane::Kind kind = Plane::Kind::kOther;

  bool IsAccelerator() const { return kind == Plane::Kind::kTpu || kind == Plane::Kind::kGpu; }
};

// What is known of a row without its events.
struct RowFacts {
  std::string name;
  std::optional<RowPlane> plane;         // Absent for what belongs to the whole host.
  std::optional<uint32_t> stored_track;  // Absent for a derived row.
  std::optional<RowKind> kind;           // Also for a stored line that holds such a row.
  bool runs_ops = false;
  bool is_op_line = false;
  Interval extent{};
  std::vector<uint32_t> lane_sizes;

  uint64_t EventCount() const {
    return std::accumulate(lane_sizes.begin(), lane_sizes.end(), uint64_t{0});
  }
};

// What the numbers in a row's `type` column stand for. Those of two sources of one row differ.
struct RowTypes {
  std::span<const EventType> types;
  std::span<const Label> labels;      // Beside them.
  std::shared_ptr<const void> owner;  // Keeps both alive.
};

struct RowEvents {
  RowEvents(std::shared_ptr<const Track> events, RowTypes meanings)
      : track(std::move(events)), types(std::move(meanings)), index(*track) {}

  std::vector<uint32_t> LaneSizes() const;

  const std::shared_ptr<const Track> track;
  const RowTypes types;
  const ZoomIndex index;
};

// Enough of a row to draw all of it at once.
struct RowOutline {
  RowTypes types;  // With only their short names.
  std::vector<std::vector<Cluster>> lanes;
};

// A row in the disk cache or an index, read a part at a time. A read gives nothing if that part is
// damaged, out of reach, or at odds with the row's facts. Thread-safe.
class StoredRow {
 public:
  virtual ~StoredRow() = default;

  virtual std::optional<RowOutline> ReadOutline() const = 0;
  virtual std::optional<RowTypes> ReadTypes() const = 0;
  virtual std::shared_ptr<const RowEvents> ReadEvents(RowTypes types) const = 0;
};

struct TrackRow {
  RowFacts facts;
  std::shared_ptr<const RowEvents> events;  // Null for a row that is read from `stored`.
  std::shared_ptr<const StoredRow> stored;
};

struct CounterRow {
  std::string name;
  std::optional<RowPlane> plane;
  bool counts_bytes;
  CounterIndex readings;
};

// Either a host's steps and stored tracks, or what is derived when someone looks at that host.
struct RowSet {
  std::vector<TrackRow> rows;  // In the order of display.
  std::vector<CounterRow> counters;
  std::vector<std::string> problems;  // Why some are missing.
  Density density;                    // Of the stored tracks.
};

// The tracks that have events. The rows keep the trace alive.
RowSet TracksOf(const std::shared_ptr<const HostModel>& host);
// Puts a row of steps first, unless there are none or a device stores them.
void AddStepsRow(const Trace& trace, const HostSteps& steps, RowSet& tracks);

RowSet DerivedRowsOf(const HostModel& host, const HostSteps& steps,
                     const absl::StatusOr<OpOrigins>& origins);

}  // namespace fleetprof
