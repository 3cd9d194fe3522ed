// A session's events, held in memory, indexed for zooming and placed on one clock.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/clock.h"
#include "analysis/labels.h"
#include "catalog/load.h"
#include "trace/zoom_index.h"

namespace fleetprof {

// What it refers to belongs to the timeline.
struct TimelineHost {
  std::string name;
  const HostClock& clock;
  const Trace& trace;
  const Labels& labels;
  const HostSummary& summary;
};

// Times here are nanoseconds since the session's first event.
class TimelineTrack {
 public:
  TimelineTrack(const TimelineHost& host, size_t plane, size_t track);

  const TimelineHost& host() const { return *host_; }
  const Plane& plane() const { return host_->trace.planes[plane_]; }
  const Track& track() const { return plane().tracks[track_]; }
  size_t lane_count() const { return index_.lane_count(); }

  std::vector<Slice> Draw(size_t lane, double start_ns, double end_ns, uint32_t width) const;
  std::optional<uint32_t> Pick(size_t lane, double start_ns, double end_ns) const;

  const EventType& TypeOf(uint32_t event) const { return plane().types[track().type[event]]; }
  Activity ActivityOf(uint32_t event) const;
  double StartNs(uint32_t event) const;
  double DurationNs(uint32_t event) const { return ToNs(track().duration[event]); }
  double SelfNs(uint32_t event) const { return ToNs(track().SelfTime(event)); }
  absl::StatusOr<std::vector<Argument>> ArgumentsOf(uint32_t event) const;

 private:
  double ToTraceTime(double session_ns) const { return session_ns * 1000 - host_->clock.shift; }

  const TimelineHost* host_;
  size_t plane_;
  size_t track_;
  ZoomIndex index_;
};

// Immutable, so any thread may use it.
struct Timeline {
  double duration_ns = 0;
  std::vector<std::unique_ptr<TimelineHost>> hosts;
  // Those with events, in the order of display: by host, then by plane.
  std::vector<std::unique_ptr<TimelineTrack>> tracks;
  std::vector<Problem> problems;

  // Beside the hosts.
  std::vector<HostSummary> summaries;
  std::vector<HostClock> clocks;
  std::vector<std::unique_ptr<LabelledTrace>> traces;

  size_t MemoryBytes() const;
};

Timeline MakeTimeline(const Session& session);

}  // namespace fleetprof
