#include "catalog/timeline.h"

#include <algorithm>

#include "base/parallel.h"
#include "catalog/track_order.h"

namespace fleetprof {
namespace {

struct Place {
  const TimelineHost* host;
  size_t plane;
  size_t track;
};

}  // namespace

TimelineTrack::TimelineTrack(const TimelineHost& host, size_t plane, size_t track)
    : host_(&host), plane_(plane), track_(track), index_(host.trace.planes[plane].tracks[track]) {}

std::vector<Slice> TimelineTrack::Draw(size_t lane, double start_ns, double end_ns,
                                       uint32_t width) const {
  return index_.Draw(lane, ToTraceTime(start_ns), ToTraceTime(end_ns), width);
}

std::optional<uint32_t> TimelineTrack::Pick(size_t lane, double start_ns, double end_ns) const {
  return index_.Pick(lane, ToTraceTime(start_ns), ToTraceTime(end_ns));
}

Activity TimelineTrack::ActivityOf(uint32_t event) const {
  if (plane().kind != Plane::Kind::kHost && track().name == "Steps") return Activity::kStep;
  return host_->labels.Of(plane_, track_)[track().type[event]].activity;
}

double TimelineTrack::StartNs(uint32_t event) const {
  return ToNs(static_cast<double>(track().start[event]) + host_->clock.shift);
}

absl::StatusOr<std::vector<Argument>> TimelineTrack::ArgumentsOf(uint32_t event) const {
  return host_->trace.details->Arguments(plane_, track_, track().StoredIndex(event));
}

size_t Timeline::MemoryBytes() const {
  constexpr size_t kIndexBytesPerEvent = 5;
  size_t bytes = 0;
  for (const auto& host : hosts) {
    bytes += host->trace.MemoryBytes() + host->trace.EventCount() * kIndexBytesPerEvent;
  }
  return bytes;
}

Timeline MakeTimeline(const Session& session) {
  LoadedHosts loaded = LoadHosts(session, {.keep_traces = true});
  Timeline timeline{.problems = std::move(loaded.problems),
                    .summaries = std::move(loaded.summaries),
                    .traces = std::move(loaded.traces)};
  timeline.clocks = AlignClocks(timeline.summaries);
  for (size_t i = 0; i < timeline.clocks.size(); ++i) {
    const HostSummary& summary = timeline.summaries[i];
    const HostClock& clock = timeline.clocks[i];
    const auto& [trace, labels] = *timeline.traces[i];
    timeline.hosts.push_back(
        std::make_unique<TimelineHost>(TimelineHost{summary.name, clock, trace, labels, summary}));
    if (summary.events == 0) continue;
    timeline.duration_ns = std::max(timeline.duration_ns, ToNs(summary.extent.end + clock.shift));
  }

  std::vector<Place> places;
  for (const auto& host : timeline.hosts) {
    for (const auto [plane, track] : TracksInDisplayOrder(host->trace, host->labels)) {
      places.push_back({host.get(), plane, track});
    }
  }
  timeline.tracks.resize(places.size());
  ParallelFor(places.size(), [&](size_t i) {
    timeline.tracks[i] =
        std::make_unique<TimelineTrack>(*places[i].host, places[i].plane, places[i].track);
  });
  return timeline;
}

}  // namespace fleetprof
