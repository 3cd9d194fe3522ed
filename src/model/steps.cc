#include "model/steps.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "analysis/host/cut_steps.h"
#include "analysis/host/launches.h"
#include "import/xla/program_runs.h"

namespace fleetprof {
namespace {

struct Marker {
  Interval span;
  std::optional<int64_t> number;
  std::optional<Picos> true_length;
};

Steps FromMarkers(std::vector<Marker> markers, std::string_view name, Picos trace_end) {
  std::ranges::stable_sort(markers, [](const Marker& a, const Marker& b) {
    return std::pair(a.span.begin, b.span.end) < std::pair(b.span.begin, a.span.end);
  });
  Steps steps{.name = std::string(name), .numbered = !markers.empty()};
  Picos gaps = 0;
  for (const Marker& marker : markers) {
    if (marker.span.length() == 0) continue;
    if (!steps.list.empty()) {
      Step& previous = steps.list.back();
      // Several threads may mark one step, each for its own device.
      const bool is_same = marker.number ? marker.number == previous.number : true;
      if (marker.span.begin == previous.window.begin ||
          (marker.span.begin < previous.window.end && is_same)) {
        continue;
      }
      gaps += std::max<Picos>(marker.span.begin - previous.window.end, 0);
      previous.window.end = marker.span.begin;
      previous.has_successor = true;
      steps.numbered = steps.numbered && marker.number > previous.number;
    }
    steps.numbered = steps.numbered && marker.number.has_value();
    steps.list.push_back({marker.span, marker.true_length.value_or(marker.span.length()),
                          marker.number.value_or(0)});
  }
  for (size_t i = 0; !steps.numbered && i < steps.list.size(); ++i) steps.list[i].number = i;
  if (steps.list.size() > 1) {
    Picos& end = steps.list.back().window.end;
    end = std::max(end, std::min(end + gaps / (std::ssize(steps.list) - 1), trace_end));
  }
  return steps;
}

// Splits "train 363". A bare number is only the profiler's count within this capture.
std::pair<std::string_view, std::optional<int64_t>> SplitStepName(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  if (digits == 0) return {"step", std::nullopt};
  int64_t number = 0;
  if (name[digits - 1] != ' ' ||
      std::from_chars(name.begin() + digits, name.end(), number).ec != std::errc()) {
    return {name, std::nullopt};
  }
  return {name.substr(0, digits - 1), number};
}

// Of markers with several names, such as train and eval, those that cover the most time win.
// A name that repeats goes before one that does not, which is an epoch or the like.
Steps StepsOfHost(const Trace& trace) {
  std::map<std::string_view, std::vector<Marker>> by_name;
  for (const Plane& plane : trace.planes) {
    if (plane.kind != Plane::Kind::kHost) continue;
    for (const Track& track : plane.tracks) {
      for (const StepMarker& marker : track.step_markers) {
        const auto [name, number] = SplitStepName(plane.types[marker.type].name);
        by_name[name].push_back({{marker.start, marker.start + marker.duration},
                                 marker.number ? marker.number : number});
      }
    }
  }
  Steps best;
  std::pair<bool, double> best_rank;
  for (auto& [name, markers] : by_name) {
    Steps steps = FromMarkers(std::move(markers), name, trace.end);
    std::pair<bool, double> rank(steps.list.size() > 1, 0);
    for (const Step& step : steps.list) rank.second += static_cast<double>(step.marker_length);
    if (rank > best_rank) std::tie(best, best_rank) = std::pair(std::move(steps), rank);
  }
  best.marked_on_host = true;
  return best;
}

Steps StepsOfDevice(const Trace& trace, const Plane& device) {
  const Track* track = device.IsAccelerator() ? device.FindTrack("Steps") : nullptr;
  if (track == nullptr || track->size() == 0) return {};
  std::map<Picos, std::optional<int64_t>> number_at;
  for (const StepMarker& marker : track->step_markers) number_at[marker.start] = marker.number;

  std::vector<Marker> markers;
  for (size_t i = 0; i < track->size(); ++i) {
    std::optional<int64_t> number = number_at[track->start[i]];
    if (!number) number = SplitStepName(device.types[track->type[i]].name).second;
    markers.push_back({{track->start[i], track->end(i)}, number, track->TrueDuration(i)});
  }
  return FromMarkers(std::move(markers), SplitStepName(device.types[track->type[0]].name).first,
                     trace.end);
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
    Steps own = StepsOfDevice(trace, trace.planes[p]);
    if (own.list.size() > steps.list.size()) static_cast<Steps&>(steps) = own;
    if (!own.list.empty()) steps.by_plane[p] = std::move(own);
  }
  for (auto& [plane, own] : steps.by_plane) own = Beside(steps, own);
  for (size_t i = 0; i < steps.list.size(); ++i) {
    Step& step = steps.list[i];
    for (const auto& [plane, own] : steps.by_plane) {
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

Steps InferSteps(const Trace& trace, const Labels& labels) {
  const ProgramRuns program = FindProgramRuns(trace, labels);
  std::vector<Marker> markers;
  markers.reserve(program.runs.size());
  for (const Interval& run : program.runs) markers.push_back({run, std::nullopt});
  Steps steps = FromMarkers(std::move(markers), program.name, trace.end);
  steps.inferred = !steps.list.empty();
  return steps;
}

}  // namespace

Interval Steps::Span(StepRange range) const {
  const auto first = std::ranges::lower_bound(list, range.first, {}, &Step::number);
  const auto last = std::ranges::upper_bound(list, range.last, {}, &Step::number);
  return first >= last ? Interval{0, 0} : Interval{first->window.begin, (last - 1)->window.end};
}

StepRange Steps::Whole() const {
  const auto first = std::ranges::find(list, false, &Step::cut);
  if (first == list.end()) return {1, 0};
  return {first->number, (std::ranges::find(first, list.end(), true, &Step::cut) - 1)->number};
}

std::optional<size_t> Steps::At(Picos time) const {
  const auto found =
      std::ranges::upper_bound(list, time, {}, [](const Step& step) { return step.window.end; });
  if (found == list.end() || found->window.begin > time) return std::nullopt;
  return found - list.begin();
}

HostSteps FindSteps(const Trace& trace, const Labels& labels, absl::Status& unlinked) {
  Steps marked = StepsOfHost(trace);
  HostSteps steps = StepsOfDevices(trace, Plane::Kind::kTpu);
  if (!steps.list.empty()) {
    NumberAfterLaunches(marked, trace, steps, unlinked);
  } else if (!marked.list.empty()) {
    steps = FollowLaunches(std::move(marked), trace, labels, unlinked);
  } else {
    steps = StepsOfDevices(trace, Plane::Kind::kGpu);
  }
  if (steps.list.empty()) return {InferSteps(trace, labels)};
  if (!steps.marked_on_host) MarkCutSteps(trace, steps);
  return steps;
}

size_t MostSteps(const Trace& trace, const Labels& labels) {
  size_t most = StepsOfHost(trace).list.size();
  for (const Plane& plane : trace.planes) {
    most = std::max(most, StepsOfDevice(trace, plane).list.size());
  }
  return most > 0 ? most : InferSteps(trace, labels).list.size();
}

}  // namespace fleetprof
