#include "analysis/host/host_summary.h"

#include <algorithm>

#include "analysis/host/host_outline.h"
#include "analysis/host/unspanned_work.h"
#include "base/parallel.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// How the GPU tracers say that they ran out of room.
bool TellsOfLoss(const std::string& warning) {
  return ContainsIgnoringCase(warning, "dropped") || ContainsIgnoringCase(warning, "too many");
}

// A TPU says so in its plane instead.
bool DroppedBuffers(const Plane& plane) {
  if (plane.kind == Plane::Kind::kHost) return false;
  const auto is_mark = [&](uint32_t type) {
    return plane.types[type].name == "Trace Buffers Dropped";
  };
  const Track* marks = plane.FindTrack("XLA TraceMe");
  return plane.FindArgument("dropped_traces").Integer() > 0 ||
         (marks != nullptr && std::ranges::any_of(marks->type, is_mark));
}

void AllAtOnce(std::initializer_list<std::function<void()>> questions) {
  ParallelFor(questions.size(), [&](size_t i) { questions.begin()[i](); });
}

void NoteLosses(const Trace& trace, HostSummary& summary) {
  summary.partial = std::ranges::any_of(trace.warnings, TellsOfLoss);
  if (const auto plane = std::ranges::find_if(trace.planes, DroppedBuffers);
      plane != trace.planes.end()) {
    summary.partial = true;
    summary.warnings.push_back(plane->name + " dropped trace buffers: capture for a shorter time");
  }
}

}  // namespace

HostSummary Outline(std::string name, const Trace& trace, const Labels& labels) {
  absl::Status unlinked;
  HostSummary summary{
      .name = std::move(name),
      .events = trace.EventCount(),
      .devices = static_cast<size_t>(std::ranges::count_if(trace.planes, &Plane::IsAccelerator)),
      .unit_names = labels.unit_names(),
      .origin_unix_ns = trace.origin_unix_ns,
      .extent = {trace.begin, trace.end},
      .warnings = trace.warnings,
      .steps = FindSteps(trace, labels, unlinked)};
  if (!unlinked.ok()) {
    summary.warnings.push_back("steps are not tied to their launches: " + MessageOf(unlinked));
  }
  NoteLosses(trace, summary);
  if (!labels.warning().empty()) summary.warnings.push_back(labels.warning());
  if (summary.events == 0) {
    summary.warnings.emplace_back("holds no events: its process was idle during the capture");
  }
  return summary;
}

HostSummary Summarise(std::string name, const Trace& trace, const Labels& labels) {
  HostSummary summary = Outline(std::move(name), trace, labels);
  absl::StatusOr<std::vector<Receive>> receives = FindReceives(trace);
  if (!receives.ok()) {
    summary.warnings.push_back("receives count as idle: " + MessageOf(receives.status()));
    receives.emplace();
  }

  absl::Status groups;
  std::vector<Overrun> overruns;
  AllAtOnce({
      [&] { overruns = FindOverruns(trace, labels); },
      [&] { summary.collectives = FindCollectives(trace, labels, groups); },
      [&] { summary.compilations = FindCompilations(trace, labels); },
      [&] { summary.requests = FindRequestSpans(trace); },
  });
  const std::vector<LabelledSpan> unspanned = UnspannedWork(trace, labels, overruns, *receives);
  AllAtOnce({
      [&] { summary.self_times = MeasureSelfTimes(trace, labels, summary.steps, overruns); },
      [&] {
        summary.breakdown = MeanOfUnits(BreakDownUnits(trace, labels, summary.steps, unspanned));
      },
  });
  if (!groups.ok()) {
    summary.warnings.push_back("collectives lack their sizes and groups: " + MessageOf(groups));
  }
  return summary;
}

}  // namespace fleetprof
