#include "import/torch/capture_gaps.h"
#include "import/torch/names.h"
#include "model/tracks.h"

namespace fleetprof::torch {
namespace {

// Python's tracer also records the profiler as it starts and stops, and every idle thread.
Interval JobExtent(const HostModel& model, const ProcessFacts& facts) {
  std::optional<Interval> extent;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    const auto is_of_job = [&](uint32_t type) {
      const Category category = facts.KindOf(labelled.plane_index, type).category;
      return category == Category::kOp || category == Category::kAnnotation ||
             IsDeviceWork(category) || category == Category::kRuntime;
    };
    ForEachOfType(labelled, is_of_job,
                  [&](size_t event) { Extend(extent, labelled.SpanOf(event)); });
  }
  return extent.value_or(Interval{model.trace.begin, model.trace.end});
}

void NoteMissingGpus(HostModel& model, const ProcessFacts& facts) {
  const auto is_work = [](const EventKind& kind) { return IsDeviceWork(kind.category); };
  if (model.trace.EventCount() == 0 || std::ranges::any_of(facts.kinds, is_work)) return;
  const bool launches = std::ranges::any_of(facts.kinds, [](const EventKind& kind) {
    return (kind.category == Category::kRuntime && LaunchesKernels(kind.name)) ||
           (kind.category == Category::kAnnotation && LaunchesCollective(kind.name));
  });
  if (!launches && facts.header.gpus.empty()) return;
  const std::string_view remedy = model.partial
                                      ? "Kineto writes them last, so they may be in what was lost"
                                      : "if the job uses one, check that ProfilerActivity.CUDA is "
                                        "on, and that no other profiler has the GPU";
  model.warnings.push_back(
      std::string(launches ? "launches work on a GPU" : "lists GPUs")
          .append(", but holds no GPU events, so its figures are the host's alone: ")
          .append(remedy));
}

}  // namespace

void NoteCaptureGaps(HostModel& model, const ProcessFacts& facts) {
  NoteMissingGpus(model, facts);
  if (facts.header.stopped_early) {
    model.partial = true;
    model.warnings.emplace_back(
        "the GPU's tracer ran out of buffers and stopped early: capture fewer steps");
  }
  model.job_extent = JobExtent(model, facts);
  // A capture on demand stops wherever the job is, and marks no steps.
  model.waits_for_steps =
      !model.partial &&
      std::ranges::any_of(model.trace.planes[kHostPlane].types, &EventType::marks_step);
}

}  // namespace fleetprof::torch
