#include "analysis/host_summary.h"

#include <algorithm>

#include "base/parallel.h"

namespace fleetprof {

HostSummary Summarise(std::string name, const Trace& trace, const Labels& labels) {
  HostSummary summary{
      .name = std::move(name),
      .events = trace.EventCount(),
      .devices = static_cast<size_t>(std::ranges::count_if(trace.planes, &Plane::IsAccelerator)),
      .origin_unix_ns = trace.origin_unix_ns,
      .extent = {trace.begin, trace.end},
      .warnings = trace.warnings,
      .steps = FindSteps(trace, labels)};
  if (!labels.warning().empty()) summary.warnings.push_back(labels.warning());
  if (summary.events == 0) {
    summary.warnings.emplace_back("holds no events: its process was idle during the capture");
  }

  const std::function<void()> questions[] = {
      [&] { summary.self_times = MeasureSelfTimes(trace, labels, summary.steps); },
      [&] { summary.breakdown = BreakDown(trace, labels, summary.steps); },
      [&] { summary.collectives = FindCollectives(trace, labels); },
  };
  ParallelFor(std::size(questions), [&](size_t i) { questions[i](); });
  return summary;
}

}  // namespace fleetprof
