#include "analysis/host/host_summary.h"

#include "analysis/host/dependencies.h"
#include "analysis/host/device_gaps.h"
#include "analysis/host/steps/find_steps.h"
#include "analysis/host/unspanned_work.h"
#include "base/parallel.h"
#include "model/numbers.h"

namespace fleetprof {
namespace {

void AllAtOnce(std::initializer_list<std::function<void()>> questions) {
  ParallelFor(questions.size(), [&](size_t i) { questions.begin()[i](); });
}

HostSummary Outline(std::string name, const HostModel& model, ProgramRuns& runs) {
  const Trace& trace = model.trace;
  absl::Status unlinked;
  runs = model.importer->FindRuns(model, unlinked);
  HostSummary summary{
      .name = std::move(name),
      .events = trace.EventCount(),
      .devices = static_cast<size_t>(std::ranges::count_if(trace.planes, &Plane::IsAccelerator)),
      .unused_devices = model.unused_devices,
      .machine = trace.machine,
      .rank = trace.rank,
      .world_size = trace.world_size,
      .origin_unix_ns = trace.origin_unix_ns,
      .undated_origin_ns = trace.undated_origin_ns,
      .extent = {trace.begin, trace.end},
      .warnings = trace.warnings,
      .partial = model.partial,
      .steps = FindSteps(model, runs)};
  for (const WorkUnit& unit : model.units) summary.unit_names.push_back(unit.name);
  if (!unlinked.ok())
    summary.warnings.push_back("steps are not tied to their launches: " + MessageOf(unlinked));
  summary.warnings.insert(summary.warnings.end(), model.warnings.begin(), model.warnings.end());
  if (summary.events == 0)
    summary.warnings.emplace_back("holds no events: its process was idle during the capture");
  return summary;
}

bool IdlesWithWorkLaunched(const HostModel& model, const HostSteps& steps,
                           const HostBreakdown& breakdown) {
  std::vector<std::pair<double, Interval>> idle_ms;
  const StepRange measured = steps.Measured();
  for (size_t i = 0; i < steps.list.size(); ++i) {
    if (measured.Holds(steps.list[i]))
      idle_ms.emplace_back(breakdown.steps[i].idle, steps.list[i].window);
  }
  if (idle_ms.empty()) idle_ms.emplace_back(breakdown.capture.idle, model.job_extent);
  const auto typical = idle_ms.begin() + std::ssize(idle_ms) / 2;
  std::ranges::nth_element(idle_ms, typical, {}, [](const auto& each) { return each.first; });
  return ToMs(MeanWaitOfLaunchedWork(model, typical->second)) > typical->first / 2;
}

}  // namespace

HostSummary Outline(std::string name, const HostModel& model) {
  ProgramRuns runs;
  return Outline(std::move(name), model, runs);
}

HostSummary Summarise(std::string name, const HostModel& model) {
  ProgramRuns runs;
  HostSummary summary = Outline(std::move(name), model, runs);
  const Importer& importer = *model.importer;
  absl::StatusOr<std::vector<Receive>> receives = importer.FindReceives(model);
  if (!receives.ok()) {
    summary.warnings.push_back("receives count as idle: " + MessageOf(receives.status()));
    receives.emplace();
  }
  absl::Status groups;
  AllAtOnce({
      [&] {
        summary.breakdown =
            MeanOfUnits(BreakDownUnits(model, summary.steps, UnspannedWork(model, *receives)));
        summary.idles_with_work_launched =
            summary.breakdown && IdlesWithWorkLaunched(model, summary.steps, *summary.breakdown);
      },
      [&] { summary.self_times = MeasureSelfTimes(model, summary.steps); },
      [&] { summary.collectives = importer.FindCollectives(model, groups); },
      [&] { summary.dependencies = FindDependencies(model, runs, summary.steps); },
      [&] { summary.compilations = FindCompilations(model); },
      [&] { summary.requests.list = importer.FindRequestSpans(model); },
  });
  if (!groups.ok())
    summary.warnings.push_back("collectives lack their sizes and groups: " + MessageOf(groups));
  return summary;
}

}  // namespace fleetprof
