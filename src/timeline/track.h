// A row of the timeline: a file's track, a derived row, or a counter.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "timeline/host_rows.h"
#include "timeline/timeline.h"

namespace fleetprof {

// Times that are doubles are nanoseconds since the session's first event, unless they say "trace".
struct TrackIdentity {
  const TimelineHost* host = nullptr;
  uint32_t host_index = 0;
  uint32_t id = 0;  // Holds for one version of the session.
  std::string name;
  // Made of names, so that it holds across versions.
  std::string key;
  // Null for what belongs to the whole host.
  const RowPlane* plane = nullptr;

  double ToTraceTime(double session_ns) const { return session_ns * 1000 - host->clock.shift; }
  double ToSessionNs(Picos time) const {
    return ToNs(static_cast<double>(time) + host->clock.shift);
  }
};

// Nanoseconds since the session's first event.
struct TimeRange {
  double start;
  double end;
};

// A row that lies in a stored file reads each part of itself when that is first needed.
class TimelineTrack : public TrackIdentity {
 public:
  // Makes the row's set anew from the profile, for when its file fails.
  using Remake = std::function<const RowSet&()>;

  struct Drawn {
    std::vector<Slice> slices;
    const RowTypes& types;  // Those that the slices name. Only their short names are sure.
  };

  // The set must outlive it.
  TimelineTrack(TrackIdentity identity, const RowSet& set, size_t row, Remake remake);

  const RowFacts& facts() const { return row().facts; }
  size_t lane_count() const { return facts().lane_sizes.size(); }
  bool is_derived() const { return !facts().stored_track; }
  bool runs_ops() const { return facts().runs_ops; }
  std::optional<RowKind> kind() const { return facts().kind; }
  Activity ActivityOf(const Label& label) const {
    return kind() == RowKind::kSteps ? Activity::kStep : label.activity;
  }

  // A picture of all of the row needs only its outline.
  Drawn Draw(size_t lane, TimeRange range, uint32_t width) const;
  // Whether Draw would read nothing; and the reading that it would do.
  bool IsReadyToDraw(TimeRange range, uint32_t width) const;
  void PrepareToDraw(TimeRange range, uint32_t width) const;

  // False only if none of its types fits. It spares reading a row's events for nothing.
  bool MayHold(const std::function<bool(const EventType&, const Label&)>& fits) const;

  // All that follows needs the row's events.
  const Track& events() const { return *Loaded().track; }
  const ZoomIndex& index() const { return Loaded().index; }
  std::span<const EventType> types() const { return Loaded().types.types; }

  const EventType& TypeOf(uint32_t event) const { return types()[events().type[event]]; }
  const Label& LabelOfType(uint32_t type) const { return Loaded().types.labels[type]; }
  std::span<const Label> labels() const { return Loaded().types.labels; }
  Activity ActivityOfType(uint32_t type) const { return ActivityOf(LabelOfType(type)); }
  Activity ActivityOf(uint32_t event) const { return ActivityOfType(events().type[event]); }
  double StartNs(uint32_t event) const { return ToSessionNs(events().start[event]); }
  // Those that its events count in: the ones that are ops, or the others.
  const Steps& StepsOf(bool ops) const;

  // Nothing for a derived row.
  std::optional<EventRef> RefOf(uint32_t event) const;
  // Throws unless the host's profile has the event that RefOf gives, which it reads for that.
  void CheckAgainstProfile() const;
  [[noreturn]] void FailAsUnlikeProfile() const;
  absl::StatusOr<std::vector<Argument>> ArgumentsOf(uint32_t event) const;

  // "START_DURATION" in the file's own picoseconds, which no clock alignment changes. Of several
  // events with both equal, the later ones add ".1", ".2" and so on.
  std::string AddressOf(uint32_t event) const;
  // INVALID_ARGUMENT if it is no address, NOT_FOUND if no event has it.
  absl::StatusOr<uint32_t> FindAddress(std::string_view address) const;
  // The first event of that start and duration, or else where it would be.
  uint32_t FirstWith(Picos start, Picos duration) const;

 private:
  const TrackRow& row() const { return set_.rows[row_]; }
  const RowEvents& Loaded() const {
    return *events_.Get([this] { return Load(); });
  }
  std::shared_ptr<const RowEvents> Load() const;
  const std::optional<RowTypes>& StoredTypes() const;
  bool DrawsFromOutline(TimeRange range, uint32_t width) const;
  // Null if the row is not stored, or that part has failed.
  const RowOutline* StoredOutline() const;

  const RowSet& set_;
  const size_t row_;
  const Remake remake_;
  Lazy<std::optional<RowOutline>> outline_;
  Lazy<std::optional<RowTypes>> stored_types_;
  Lazy<std::shared_ptr<const RowEvents>> events_;
  std::vector<Lazy<std::vector<Cluster>>> long_lane_outlines_;
};

struct TimelineCounter : TrackIdentity {
  bool counts_bytes;
  const CounterIndex& readings;
};

struct TimelineEvent {
  const TimelineTrack* track;
  uint32_t event;
};

}  // namespace fleetprof
