#include "analysis/host/dependencies.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "model/tracks.h"

namespace fleetprof {
namespace {

using Kind = Dependency::Kind;

class EdgeFinder {
 public:
  explicit EdgeFinder(const HostModel& model) : model_(model), tracks_(LabelledTracks(model)) {}

  void AddLaunchesOfRuns(std::span<const ProgramRun> runs) {
    Picos free = model_.job_extent.begin;
    for (const ProgramRun& run : runs) {
      // A call launches its program on all the cores at once, so the first stands for them.
      if (!model_.HasFirstUnitOn(run.plane)) continue;
      const uint32_t lane = LaneOfDevice(run.plane);
      if (run.launch) AddLaunch(*run.launch, {lane, run.span.begin}, free);
      free = std::max(free, run.span.end);
      finished_.push_back({lane, run.span.end});
    }
    if (!std::ranges::is_sorted(finished_, {}, &Dependency::End::time))
      std::ranges::sort(finished_, {}, &Dependency::End::time);
  }

  void AddLaunchesOfKernels(Picos least_pause) {
    // By correlation id: the kernel's start, and when its stream had run dry.
    absl::flat_hash_map<uint32_t, std::pair<Dependency::End, Picos>> after_pauses;
    for (const LabelledTrack& stream : tracks_) {
      if (!stream.is_stream() || stream.track->size() == 0) continue;
      streams_.push_back(&stream);
      const Track& track = *stream.track;
      for (size_t i = 0; !track.correlation_id.empty() && i < track.size(); ++i) {
        const Picos free = i == 0 ? model_.job_extent.begin : track.end(i - 1);
        if (track.start[i] - free < least_pause || !stream.TypeOf(i).has_correlation_id) continue;
        after_pauses.try_emplace(track.correlation_id[i],
                                 Dependency::End{LaneOf(stream.RefOf(i)), track.start[i]}, free);
      }
    }
    for (const LabelledTrack& thread : tracks_) {
      const Track& track = *thread.track;
      const auto launches = [&](uint32_t type) {
        return thread.plane->types[type].has_correlation_id;
      };
      if (thread.plane->kind != Plane::Kind::kHost || after_pauses.empty()) continue;
      ForEachOfType(thread, launches, [&](size_t i) {
        if (const auto kernel = after_pauses.extract(track.correlation_id[i]))
          AddLaunch(thread.RefOf(i), kernel.mapped().first, kernel.mapped().second);
      });
    }
  }

  void AddWaits() {
    std::vector<Dependency::End> gives;
    std::vector<EventRef> takes;
    ForEachOutermostCall([&](const LabelledTrack& thread, size_t event) {
      const ThreadCall call = thread.LabelOf(event).call;
      const Interval span = thread.SpanOf(event);
      if (call == ThreadCall::kGive) gives.push_back({LaneOf(thread.RefOf(event)), span.end});
      if (call == ThreadCall::kTake) takes.push_back(thread.RefOf(event));
      if (call != ThreadCall::kSync) return;
      if (const std::optional<Dependency::End> done = LastFinished(span.end))
        AddWait(Kind::kSync, *done, thread.RefOf(event));
    });
    std::ranges::sort(gives, {}, &Dependency::End::time);
    for (const EventRef take : takes) {
      // The taker may wake just before the giver returns. One that found its item ready did not
      // wait.
      const Interval span = SpanOf(model_.trace, take);
      const auto later = std::ranges::upper_bound(gives, span.end + span.length() / 100, {},
                                                  &Dependency::End::time);
      if (later == gives.begin() || later[-1].time <= span.begin || later[-1].lane == LaneOf(take))
        continue;
      AddWait(Kind::kQueue, {later[-1].lane, std::min(later[-1].time, span.end)}, take);
    }
  }

  Dependencies Finish() && {
    std::ranges::stable_sort(found_.list, {}, [](const Dependency& edge) { return edge.to.time; });
    return std::move(found_);
  }

 private:
  template <typename Visit>
  void ForEachOutermostCall(const Visit& visit) const {
    const auto is_wait = [](const Label& label) { return label.call > ThreadCall::kLaunch; };
    for (const LabelledTrack& thread : tracks_) {
      // Apart, since a thread may take from one queue while it makes an item for another.
      std::map<ThreadCall, Picos> busy_until;
      ForEachWith(thread, is_wait, [&](size_t i) {
        Picos& until = busy_until.try_emplace(thread.LabelOf(i).call, -kMaxPicos).first->second;
        if (thread.track->start[i] < until) return;
        until = thread.track->end(i);
        visit(thread, i);
      });
    }
  }

  // The latest work of any device that was done by then.
  std::optional<Dependency::End> LastFinished(Picos time) {
    std::optional<Dependency::End> last;
    const auto later = std::ranges::upper_bound(finished_, time, {}, &Dependency::End::time);
    if (streams_.empty() && later != finished_.begin()) last = later[-1];
    for (const LabelledTrack* stream : streams_) {
      size_t begun =
          std::ranges::upper_bound(stream->track->start, time) - stream->track->start.begin();
      if (begun > 0 && stream->track->end(begun - 1) > time) --begun;
      if (begun == 0) continue;
      const Picos end = stream->track->end(begun - 1);
      if (end <= time && (!last || end > last->time)) last = {LaneOf(stream->RefOf(0)), end};
    }
    return last;
  }

  void AddLaunch(EventRef call, Dependency::End work, Picos free_since) {
    const Picos called = SpanOf(model_.trace, call).begin;
    Add(Kind::kLaunch, {LaneOf(call), called}, work, call,
        called > free_since ? work.time - free_since : 0);
  }

  void AddWait(Kind kind, Dependency::End cause, EventRef call) {
    const Interval span = SpanOf(model_.trace, call);
    Add(kind, cause, {LaneOf(call), span.end}, call, cause.time > span.begin ? span.length() : 0);
  }

  void Add(Kind kind, Dependency::End from, Dependency::End to, EventRef call, Picos waited) {
    const EventType& type = TypeOf(model_.trace, call);
    const std::string_view name = model_.LabelOf(call).is_python_frame ? type.scope : type.name;
    const auto [known, is_new] = names_.try_emplace(name, names_.size());
    if (is_new) found_.names.emplace_back(name);
    found_.list.push_back({kind, from, to, known->second, std::max<Picos>(waited, 0)});
  }

  uint32_t LaneOf(EventRef event) {
    const auto [known, is_new] = lanes_.try_emplace({event.plane, event.track}, lanes_.size());
    if (!is_new) return known->second;
    const Plane& plane = model_.trace.planes[event.plane];
    const std::string_view device = plane.IsAccelerator() ? DeviceName(plane) : "";
    if (event.track == kWholeDevice) {
      found_.lanes.emplace_back(device.empty() ? "CPU" : device);
    } else {
      found_.lanes.push_back(
          fmt::format("{}{}{}", device, device.empty() ? "" : " ", plane.tracks[event.track].name));
    }
    return known->second;
  }

  uint32_t LaneOfDevice(size_t plane) {
    return LaneOf({static_cast<uint32_t>(plane), kWholeDevice, 0});
  }

  static constexpr uint32_t kWholeDevice = UINT32_MAX;

  const HostModel& model_;
  const std::vector<LabelledTrack> tracks_;
  std::vector<const LabelledTrack*> streams_;
  std::vector<Dependency::End> finished_;  // The ends of all runs, in order.
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> lanes_;
  absl::flat_hash_map<std::string_view, uint32_t> names_;
  Dependencies found_;
};

}  // namespace

Dependencies FindDependencies(const HostModel& model, const ProgramRuns& runs, const Steps& steps) {
  const Picos step = steps.list.empty() ? model.job_extent.length()
                                        : steps.Span().length() / std::ssize(steps.list);
  EdgeFinder finder(model);
  finder.AddLaunchesOfRuns(runs.list);
  finder.AddLaunchesOfKernels(std::max<Picos>(step / 100, 1));
  finder.AddWaits();
  return std::move(finder).Finish();
}

}  // namespace fleetprof
