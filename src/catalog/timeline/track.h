// A row of the timeline: a file's track, a derived row, or a counter.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analysis/derived/rows.h"
#include "catalog/timeline.h"
#include "trace/counter_index.h"
#include "trace/zoom_index.h"

namespace fleetprof {

// Times that are doubles are nanoseconds since the session's first event, unless they say "trace".
struct TrackIdentity {
  const TimelineHost* host = nullptr;
  uint32_t host_index = 0;
  uint32_t id = 0;  // Holds for one version of the session.
  std::string name;
  // Made of names, so that it holds across versions.
  std::string key;
  // Absent for what belongs to the whole host.
  std::optional<uint32_t> plane;

  double ToTraceTime(double session_ns) const { return session_ns * 1000 - host->clock.shift; }
  double ToSessionNs(Picos time) const {
    return ToNs(static_cast<double>(time) + host->clock.shift);
  }
};

class TimelineTrack : public TrackIdentity {
 public:
  TimelineTrack(TrackIdentity identity, uint32_t stored_track);
  TimelineTrack(TrackIdentity identity, DerivedRow row);
  TimelineTrack(const TimelineTrack&) = delete;
  TimelineTrack& operator=(const TimelineTrack&) = delete;

  const Track& events() const { return *track_; }
  const ZoomIndex& index() const { return index_; }
  std::span<const EventType> types() const { return types_; }
  bool is_derived() const { return derived_ != nullptr; }
  bool runs_ops() const { return runs_ops_; }
  // Also for a stored line that holds such a row.
  std::optional<RowKind> kind() const { return kind_; }

  const EventType& TypeOf(uint32_t event) const { return types_[track_->type[event]]; }
  Activity ActivityOfType(uint32_t type) const;
  Activity ActivityOf(uint32_t event) const { return ActivityOfType(track_->type[event]); }
  double StartNs(uint32_t event) const { return ToSessionNs(track_->start[event]); }

  // Nothing for a derived row.
  std::optional<EventRef> RefOf(uint32_t event) const;
  absl::StatusOr<std::vector<Argument>> ArgumentsOf(uint32_t event) const;

  // "START_DURATION" in the file's own picoseconds, which no clock alignment changes. Of several
  // events with both equal, the later ones add ".1", ".2" and so on.
  std::string AddressOf(uint32_t event) const;
  // INVALID_ARGUMENT if it is no address, NOT_FOUND if no event has it.
  absl::StatusOr<uint32_t> FindAddress(std::string_view address) const;
  // The first event of that start and duration, or else where it would be.
  uint32_t FirstWith(Picos start, Picos duration) const;

 private:
  std::unique_ptr<const Spans> derived_;
  uint32_t stored_track_ = 0;
  const Track* track_;
  std::span<const EventType> types_;
  std::span<const Label> labels_;
  std::optional<RowKind> kind_;
  bool runs_ops_ = false;
  ZoomIndex index_;
};

struct TimelineCounter : TrackIdentity {
  bool counts_bytes;
  CounterIndex readings;
};

struct TimelineEvent {
  const TimelineTrack* track;
  uint32_t event;
};

}  // namespace fleetprof
