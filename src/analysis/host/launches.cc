#include "analysis/host/launches.h"

#include <algorithm>

#include "model/links.h"
#include "model/tracks.h"

namespace fleetprof {
namespace {

void Extend(std::optional<Interval>& hull, Interval span) {
  hull = hull ? Interval{std::min(hull->begin, span.begin), std::max(hull->end, span.end)} : span;
}

// What one step launched on the accelerators.
struct Launched {
  std::optional<Interval> all;
  // Without copies, which may be under way long before and after.
  std::optional<Interval> work;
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

Launches GpuLaunches(const Steps& steps, const Trace& trace, const Labels& labels) {
  const std::vector<LabelledTrack> tracks = LabelledTracks(trace, labels);
  const std::vector<uint64_t> first_ids = FirstIds(steps, tracks);
  Launches launches(steps.list.size() + 1);
  for (const LabelledTrack& labelled : tracks) {
    const Track& track = *labelled.track;
    if (!IsOpLine(*labelled.plane, track) || track.correlation_id.empty()) continue;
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
      }
    }
  }
  return launches;
}

// The events that mark the steps, and the step of each.
std::pair<std::vector<EventRef>, std::vector<size_t>> MarkersOf(const Steps& steps,
                                                                const Trace& trace) {
  std::vector<EventRef> markers;
  std::vector<size_t> marked_steps;
  for (uint32_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    for (uint32_t t = 0; plane.kind == Plane::Kind::kHost && t < plane.tracks.size(); ++t) {
      const Track& track = plane.tracks[t];
      for (uint32_t i = 0; !track.step_markers.empty() && i < track.size(); ++i) {
        if (!plane.types[track.type[i]].marks_step) continue;
        const std::optional<size_t> step = steps.At(track.start[i]);
        if (!step) continue;
        markers.push_back({p, t, i});
        marked_steps.push_back(*step);
      }
    }
  }
  return {std::move(markers), std::move(marked_steps)};
}

// A TPU's program is enqueued from another thread, whenever its inputs are ready, so only the
// links between events tell who asked for it.
Launches TpuLaunches(const Steps& steps, const Trace& trace, absl::Status& unlinked) {
  Launches launches(steps.list.size() + 1);
  const absl::StatusOr<Links> links = Links::Build(trace);
  unlinked = links.status();
  if (!links.ok()) return launches;
  const auto [markers, marked_steps] = MarkersOf(steps, trace);
  Owners owners(*links, markers);
  std::vector<Interval> unowned;
  for (uint32_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    const Track* runs = plane.kind == Plane::Kind::kTpu ? plane.FindTrack("XLA Modules") : nullptr;
    for (uint32_t i = 0; runs != nullptr && i < runs->size(); ++i) {
      const Interval span{runs->start[i], runs->end(i)};
      if (const auto owner = owners.Of({p, static_cast<uint32_t>(runs - plane.tracks.data()), i})) {
        Extend(launches[marked_steps[*owner] + 1].all, span);
      } else {
        unowned.push_back(span);
      }
    }
  }
  const std::optional<Interval>& first = launches[1].all;
  for (const Interval& span : unowned) {
    if (first && span.begin < first->begin) Extend(launches[0].all, span);
  }
  for (Launched& launched : launches) launched.work = launched.all;
  return launches;
}

void ShareWithHostPlanes(const Steps& launching, const Trace& trace, HostSteps& steps) {
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    if (plane.kind == Plane::Kind::kHost && !plane.tracks.empty()) steps.by_plane[p] = launching;
  }
}

// What to add to the index of a TPU's step to get that of the step that launched it.
std::optional<int64_t> LagOfLaunches(const Launches& launches, const Steps& steps) {
  std::optional<int64_t> lag;
  for (int64_t marked = 0; marked + 1 < std::ssize(launches); ++marked) {
    const std::optional<Interval>& work = launches[marked + 1].work;
    const std::optional<size_t> own =
        work ? steps.At(work->begin + work->length() / 2) : std::nullopt;
    if (!own) continue;
    if (lag && *lag != marked - static_cast<int64_t>(*own)) return std::nullopt;
    lag = marked - static_cast<int64_t>(*own);
  }
  return lag;
}

}  // namespace

HostSteps FollowLaunches(Steps marked, const Trace& trace, const Labels& labels,
                         absl::Status& unlinked) {
  HostSteps steps{marked};
  if (labels.unit_count() == 0 || !labels.PlaneOfUnit(0).IsAccelerator()) return steps;
  const Launches launches = labels.PlaneOfUnit(0).kind == Plane::Kind::kGpu
                                ? GpuLaunches(marked, trace, labels)
                                : TpuLaunches(marked, trace, unlinked);
  const auto works = [](const Launched& launched) { return launched.work.has_value(); };
  if (std::none_of(launches.begin() + 1, launches.end(), works)) return steps;

  Picos busy_until = launches[0].work ? launches[0].work->end : -kMaxPicos;
  for (size_t i = 0; i < steps.list.size(); ++i) {
    Step& step = steps.list[i];
    const auto& [all, work] = launches[i + 1];
    const Picos ready = work ? std::min(busy_until, work->begin) : busy_until;
    step.window.begin = std::max(step.window.begin, ready);
    if (i > 0) {
      Interval& previous = steps.list[i - 1].window;
      previous.end = step.window.begin = std::max(step.window.begin, previous.begin + 1);
    }
    if (!work) continue;
    busy_until = std::max(busy_until, work->end);
    step.device_length = all->length();
    step.marker_length = std::max(step.marker_length, all->length());
  }
  Interval& last = steps.list.back().window;
  last.end = std::max({last.end, busy_until, last.begin + 1});
  steps.marked_on_host = false;
  ShareWithHostPlanes(marked, trace, steps);
  return steps;
}

void NumberAfterLaunches(const Steps& marked, const Trace& trace, HostSteps& steps,
                         absl::Status& unlinked) {
  if (!marked.numbered) return;
  const std::optional<int64_t> lag = LagOfLaunches(TpuLaunches(marked, trace, unlinked), steps);
  const Interval launched = marked.Span();
  constexpr int64_t kLargestNumber = INT64_MAX / 2;
  if (!lag || marked.list.back().number > kLargestNumber ||
      marked.list.front().number < -kLargestNumber) {
    return;
  }

  Steps launching = steps;
  for (int64_t i = 0; i < std::ssize(steps.list); ++i) {
    // Steps that were launched outside the capture are counted on from the nearest that was not.
    const int64_t nearest = std::clamp<int64_t>(i + *lag, 0, std::ssize(marked.list) - 1);
    const int64_t beyond = i + *lag - nearest;
    const Picos edge = beyond < 0 ? launched.begin : launched.end;
    launching.list[i].window = beyond == 0 ? marked.list[nearest].window : Interval{edge, edge};
    steps.list[i].number = marked.list[nearest].number + beyond;
  }
  steps.name = marked.name;
  steps.numbered = true;
  ShareWithHostPlanes(launching, trace, steps);
  for (auto& [plane, own] : steps.by_plane) {
    for (size_t i = 0; i < own.list.size(); ++i) own.list[i].number = steps.list[i].number;
  }
}

}  // namespace fleetprof
