#include "catalog/timeline.h"

#include <algorithm>
#include <cmath>

#include "catalog/timeline/index.h"

namespace fleetprof {

size_t Timeline::MemoryBytes() const {
  constexpr size_t kIndexBytesPerEvent = 7;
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
    // An instant at the very end needs room too.
    const double end_ns = std::floor(ToNs(summary.extent.end + clock.shift)) + 1;
    timeline.duration_ns = std::max(timeline.duration_ns, end_ns);
  }
  timeline.index = std::make_shared<const TimelineIndex>(timeline);
  return timeline;
}

}  // namespace fleetprof
