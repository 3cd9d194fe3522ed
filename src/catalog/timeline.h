// A session's events, held in memory, indexed for zooming and placed on one clock.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/clock.h"
#include "analysis/labels.h"
#include "catalog/load.h"

namespace fleetprof {

class TimelineIndex;

// What it refers to belongs to the timeline.
struct TimelineHost {
  std::string name;
  const HostClock& clock;
  const Trace& trace;
  const Labels& labels;
  const HostSummary& summary;
};

// Any thread may use it.
struct Timeline {
  // Every event starts and ends before this.
  double duration_ns = 0;
  std::vector<std::unique_ptr<TimelineHost>> hosts;
  std::vector<Problem> problems;

  // Beside the hosts.
  std::vector<HostSummary> summaries;
  std::vector<HostClock> clocks;
  std::vector<std::unique_ptr<LabelledTrace>> traces;

  std::shared_ptr<const TimelineIndex> index;

  size_t MemoryBytes() const;
};

Timeline MakeTimeline(const Session& session);

}  // namespace fleetprof
