#include "analysis/host/steps/find_steps.h"

#include <set>

#include "analysis/host/steps/cut_steps.h"
#include "analysis/host/steps/launches.h"
#include "analysis/host/steps/markers.h"

namespace fleetprof {
namespace {

Steps StepsOfDevice(const Plane& device) {
  const Track* track = device.IsAccelerator() ? device.FindTrack(TrackRole::kSteps) : nullptr;
  if (track == nullptr || track->size() == 0) return {};
  std::map<Picos, std::optional<int64_t>> number_at;
  for (const StepMarker& marker : track->step_markers) number_at[marker.start] = marker.number;
  std::vector<Marker> markers;
  bool is_counted = false;
  for (size_t i = 0; i < track->size(); ++i) {
    const std::string_view name = device.types[track->type[i]].name;
    std::optional<int64_t> number = number_at[track->start[i]];
    // A bare number may be only the profiler's count within this capture.
    is_counted = is_counted || (!number && name.find(' ') == name.npos);
    if (!number) number = SplitStepName(name).second;
    markers.push_back({{track->start[i], track->end(i)}, number, track->OwnDuration(i)});
  }
  Steps steps =
      FromMarkers(std::move(markers), SplitStepName(device.types[track->type[0]].name).first);
  steps.numbered = steps.numbered && !is_counted;
  // That count begins at 0 or 1.
  if (is_counted && !steps.list.empty() && steps.list[0].number == 1) {
    for (size_t i = 0; i < steps.list.size(); ++i) steps.list[i].number = static_cast<int64_t>(i);
  }
  return steps;
}

// The device's own step for each of the host's: the one at the same time, else in the same place.
Steps Beside(const Steps& of_host, const Steps& own) {
  Steps beside = of_host;
  for (size_t i = 0; i < beside.list.size(); ++i) {
    Step& step = beside.list[i];
    const Picos middle = step.window.begin + step.marker_length / 2;
    std::optional<size_t> same = own.At(middle);
    // A device that lags is then between two markers, and still in the window of the earlier one.
    const bool is_marked =
        same && middle - own.list[*same].window.begin <= own.list[*same].marker_length;
    if (!is_marked && own.list.size() == beside.list.size()) same = i;
    const bool keeps_order =
        same && (i == 0 || own.list[*same].window.begin >= beside.list[i - 1].window.end);
    if (keeps_order) {
      step.window = own.list[*same].window;
      step.marker_length = own.list[*same].marker_length;
    } else if (i > 0) {
      step.window.begin = std::max(step.window.begin, beside.list[i - 1].window.end);
      step.window.end = std::max(step.window.end, step.window.begin);
    }
  }
  return beside;
}

// The device with the most steps gives them; each lasts as long as its longest marker.
HostSteps StepsOfDevices(const Trace& trace, Plane::Kind kind) {
  HostSteps steps;
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    if (trace.planes[p].kind != kind) continue;
    Steps own = StepsOfDevice(trace.planes[p]);
    if (own.list.size() > steps.list.size()) static_cast<Steps&>(steps) = own;
    if (!own.list.empty()) steps.by_device[p] = std::move(own);
  }
  for (auto& [plane, own] : steps.by_device) own = Beside(steps, own);
  for (size_t i = 0; i < steps.list.size(); ++i) {
    Step& step = steps.list[i];
    for (const auto& [plane, own] : steps.by_device) {
      step.marker_length = std::max(step.marker_length, own.list[i].marker_length);
    }
    step.device_length = step.marker_length;
  }
  if (!steps.list.empty()) {
    Step& last = steps.list.back();
    last.window.end = std::max(last.window.end, last.window.begin + last.marker_length);
  }
  return steps;
}

// A loop may call its function with several shapes, each a program of its own.
Steps InferSteps(const HostModel& model, const ProgramRuns& runs) {
  std::map<std::pair<std::string_view, std::optional<uint64_t>>, SpillVector<Interval>> by_function;
  for (const ProgramRun& run : runs.list) {
    if (!model.HasFirstUnitOn(run.plane) || !run.is_whole) continue;
    // Other functions may have such a name too.
    const bool is_anonymous = run.program.find("lambda") != run.program.npos ||
                              run.program.find("unnamed") != run.program.npos;
    by_function[{run.program, is_anonymous ? run.program_id : std::nullopt}].push_back(run.span);
  }
  const decltype(by_function)::value_type* best = nullptr;
  std::pair<bool, Picos> best_rank;
  for (const auto& function : by_function) {
    // Stray copies belong to no program, and their "runs" span everything.
    const std::pair rank(!function.first.first.empty(), CoveredLength(function.second));
    if (function.second.size() >= kFewestRuns && rank > best_rank)
      std::tie(best, best_rank) = std::pair(&function, rank);
  }
  if (best == nullptr) return {};
  std::vector<Marker> markers;
  for (const Interval& run : best->second) markers.push_back({run, markers.size()});
  Steps steps = FromMarkers(std::move(markers),
                            best->first.first.empty() ? "the same ops" : best->first.first);
  steps.numbered = false;
  steps.inferred = !steps.list.empty();
  return steps;
}

// With no links to markers to merge them by, a TPU gives each run a step of its own.
bool CountsRunsOfSeveralFunctions(const Steps& steps, const HostModel& model,
                                  const ProgramRuns& runs) {
  std::set<std::string_view> functions;
  size_t count = 0;
  for (const ProgramRun& run : runs.list) {
    if (!model.HasFirstUnitOn(run.plane) || !steps.At(run.span.begin + run.span.length() / 2))
      continue;
    functions.insert(run.program);
    ++count;
  }
  return !steps.numbered && count == steps.list.size() && functions.size() > 1;
}

HostSteps StepsOfKinds(const MarkedSteps& marked, const HostModel& model, const ProgramRuns& runs) {
  const std::optional<Steps> worked = FollowLaunches(marked.turns, model, runs);
  const Steps& all = worked ? *worked : marked.turns;
  HostSteps steps{marked.Select(all, 0)};
  for (size_t kind = 1; kind < marked.kinds.size(); ++kind)
    steps.other_kinds.push_back(marked.Select(all, kind));
  steps.other_kinds.insert(steps.other_kinds.end(), marked.phases.begin(), marked.phases.end());
  if (!worked) return steps;
  ShareWithHostPlanes(marked.Select(marked.turns, 0), model.trace, steps);
  steps.numbered = steps.numbered && !runs.may_be_shifted;
  MarkCutSteps(model, steps);
  if (!model.UsesAccelerators()) {
    for (Step& step : steps.list) step.device_length.reset();
  }
  return steps;
}

}  // namespace

HostSteps FindSteps(const HostModel& model, const ProgramRuns& runs) {
  const MarkedSteps marked = FindMarkedSteps(model.trace);
  HostSteps steps = StepsOfDevices(model.trace, Plane::Kind::kTpu);
  if (!marked.kinds.empty() &&
      (steps.list.empty() || !NumberAfterLaunches(marked, model.trace, runs, steps) ||
       CountsRunsOfSeveralFunctions(steps, model, runs))) {
    return StepsOfKinds(marked, model, runs);
  }
  if (steps.list.empty()) steps = StepsOfDevices(model.trace, Plane::Kind::kGpu);
  if (steps.list.empty() || CountsRunsOfSeveralFunctions(steps, model, runs)) {
    if (Steps inferred = InferSteps(model, runs); inferred.inferred) return {std::move(inferred)};
  }
  if (!steps.list.empty()) MarkCutSteps(model, steps);
  return steps;
}

size_t MostSteps(const HostModel& model) {
  size_t most = FindMarkedSteps(model.trace).turns.list.size();
  for (const Plane& plane : model.trace.planes)
    most = std::max(most, StepsOfDevice(plane).list.size());
  absl::Status unlinked;
  return most > 0 ? most : InferSteps(model, model.importer->FindRuns(model, unlinked)).list.size();
}

}  // namespace fleetprof
