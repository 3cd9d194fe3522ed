#include "analysis/host/steps/launches.h"

#include "model/tracks.h"

namespace fleetprof {
namespace {

// What one step launched on the devices.
struct Launched {
  std::optional<Interval> all;
  // Without copies, which may be under way long before and after.
  std::optional<Interval> work;
  bool is_whole = true;
  // Of the work on a GPU's main stream. Another stream may run a step or more ahead of that, as
  // one that prepares the next batch does.
  std::optional<Picos> main_begin;
};

// The first entry is for what was launched before the first step.
using Launches = std::vector<Launched>;

// Correlation ids rise with time. For each step, and for the time after the last, the lowest id
// from then on.
std::vector<uint64_t> FirstIds(const Steps& steps, std::span<const LabelledTrack> tracks) {
  std::vector<uint64_t> first_ids(steps.list.size() + 1, UINT64_MAX);
  for (const LabelledTrack& labelled : tracks) {
    const Track& track = *labelled.track;
    if (labelled.plane->kind != Plane::Kind::kHost || track.correlation_id.empty()) continue;
    size_t step = 0;
    for (size_t i = 0; i < track.size(); ++i) {
      if (!labelled.plane->types[track.type[i]].has_correlation_id) continue;
      if (track.start[i] < steps.list.front().window.begin) continue;
      while (step < steps.list.size() && track.start[i] >= steps.list[step].window.end) ++step;
      first_ids[step] = std::min<uint64_t>(first_ids[step], track.correlation_id[i]);
    }
  }
  for (size_t step = steps.list.size(); step-- > 0;) {
    first_ids[step] = std::min(first_ids[step], first_ids[step + 1]);
  }
  return first_ids;
}

bool IsMainStream(const LabelledTrack& stream) {
  const auto events_of = [](const Track& track) {
    return track.role == TrackRole::kOps ? track.size() : 0;
  };
  return stream.track == &*std::ranges::max_element(stream.plane->tracks, {}, events_of);
}

Launches GpuLaunches(const Steps& steps, const HostModel& model) {
  const std::vector<LabelledTrack> tracks = LabelledTracks(model);
  const std::vector<uint64_t> first_ids = FirstIds(steps, tracks);
  Launches launches(steps.list.size() + 1);
  for (const LabelledTrack& labelled : tracks) {
    const Track& track = *labelled.track;
    if (track.role != TrackRole::kOps || track.correlation_id.empty()) continue;
    const bool is_main = IsMainStream(labelled);
    for (size_t i = 0; i < track.size(); ++i) {
      if (!labelled.plane->types[track.type[i]].has_correlation_id) continue;
      const size_t entry =
          std::ranges::upper_bound(first_ids, track.correlation_id[i]) - first_ids.begin();
      if (entry == launches.size()) continue;
      const Interval span{track.start[i], track.end(i)};
      const Activity activity = labelled.labels[track.type[i]].activity;
      Extend(launches[entry].all, span);
      if (activity == Activity::kCompute || activity == Activity::kCollective) {
        Extend(launches[entry].work, span);
        std::optional<Picos>& begin = launches[entry].main_begin;
        if (is_main && (!begin || span.begin < *begin)) begin = span.begin;
      }
    }
  }
  return launches;
}

Launches LaunchesOfRuns(const Steps& steps, const ProgramRuns& runs) {
  Launches launches(steps.list.size() + 1);
  std::vector<Interval> unowned;
  for (const ProgramRun& run : runs.list) {
    if (const std::optional<size_t> step =
            run.marked_at ? steps.At(*run.marked_at) : std::nullopt) {
      Extend(launches[*step + 1].all, run.span);
      launches[*step + 1].is_whole &= run.is_whole;
    } else {
      unowned.push_back(run.span);
    }
  }
  const std::optional<Interval>& first = launches[1].all;
  for (const Interval& span : unowned) {
    if (first && span.begin < first->begin) Extend(launches[0].all, span);
  }
  for (Launched& launched : launches) launched.work = launched.all;
  return launches;
}

bool AnyWorks(const Launches& launches) {
  return std::any_of(launches.begin() + 1, launches.end(),
                     [](const Launched& each) { return each.work.has_value(); });
}

// What to add to the index of a TPU's step to get that of the step that launched it.
std::optional<int64_t> LagOfLaunches(const Launches& launches, const Steps& steps) {
  std::optional<int64_t> lag;
  for (int64_t marked = 0; marked + 1 < std::ssize(launches); ++marked) {
    const std::optional<Interval>& work = launches[marked + 1].work;
    const std::optional<size_t> own =
        work ? steps.At(work->begin + work->length() / 2) : std::nullopt;
    if (!own) continue;
    // A tenth at either end allows for cores that keep their own time.
    const Picos margin = work->length() / 10;
    for (const Picos time : {work->begin + margin, work->end - margin}) {
      if (steps.At(time).value_or(*own) != *own) return std::nullopt;
    }
    if (lag && *lag != marked - static_cast<int64_t>(*own)) return std::nullopt;
    lag = marked - static_cast<int64_t>(*own);
  }
  return lag;
}

}  // namespace

void ShareWithHostPlanes(const Steps& launching, const Trace& trace, HostSteps& steps) {
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    if (plane.kind == Plane::Kind::kHost && !plane.tracks.empty())
      steps.by_host_plane[p] = launching;
  }
}

std::optional<Steps> FollowLaunches(const Steps& marked, const HostModel& model,
                                    const ProgramRuns& runs) {
  if (model.units.empty()) return std::nullopt;
  const bool on_gpus = model.trace.planes[model.units[0].plane].kind == Plane::Kind::kGpu;
  const Launches launches = on_gpus ? GpuLaunches(marked, model) : LaunchesOfRuns(marked, runs);
  if (!AnyWorks(launches)) return std::nullopt;
  Steps steps = marked;
  Picos busy_until = launches[0].work ? launches[0].work->end : -kMaxPicos;
  for (size_t i = 0; i < steps.list.size(); ++i) {
    Step& step = steps.list[i];
    const auto& [all, work, is_whole, main_begin] = launches[i + 1];
    const Picos ready = work ? std::min(busy_until, main_begin.value_or(work->begin)) : busy_until;
    step.window.begin = std::max(step.window.begin, ready);
    if (i > 0) {
      Interval& previous = steps.list[i - 1].window;
      previous.end = step.window.begin = std::max(step.window.begin, previous.begin + 1);
    }
    if (!work) continue;
    busy_until = std::max(busy_until, work->end);
    step.cut = !is_whole;
    step.device_length = all->length();
    step.marker_length = std::max(step.marker_length, all->length());
  }
  Interval& last = steps.list.back().window;
  last.end = std::max({last.end, busy_until, last.begin + 1});
  return steps;
}

bool NumberAfterLaunches(const MarkedSteps& all, const Trace& trace, const ProgramRuns& runs,
                         HostSteps& steps) {
  const Steps& marked = all.turns;
  const Launches launches = LaunchesOfRuns(marked, runs);
  if (!AnyWorks(launches)) return all.kinds.size() == 1;
  const std::optional<int64_t> lag = LagOfLaunches(launches, steps);
  if (!lag || all.kinds.size() > 1) return false;
  const Interval launched{marked.list.front().window.begin, marked.list.back().window.end};
  constexpr int64_t kLargestNumber = INT64_MAX / 2;
  if (!all.kinds[0].numbered || marked.list.back().number > kLargestNumber ||
      marked.list.front().number < -kLargestNumber)
    return true;
  Steps launching = steps;
  for (int64_t i = 0; i < std::ssize(steps.list); ++i) {
    // Steps that were launched outside the capture are counted on from the nearest that was not.
    const int64_t nearest = std::clamp<int64_t>(i + *lag, 0, std::ssize(marked.list) - 1);
    const int64_t beyond = i + *lag - nearest;
    const Picos edge = beyond < 0 ? launched.begin : launched.end;
    launching.list[i].window = beyond == 0 ? marked.list[nearest].window : Interval{edge, edge};
    launching.list[i].number = steps.list[i].number = marked.list[nearest].number + beyond;
  }
  steps.name = all.kinds[0].name;
  steps.other_kinds = all.phases;
  steps.numbered = true;
  ShareWithHostPlanes(launching, trace, steps);
  for (auto& [plane, own] : steps.by_device) {
    for (size_t i = 0; i < own.list.size(); ++i) own.list[i].number = steps.list[i].number;
  }
  return true;
}

}  // namespace fleetprof
