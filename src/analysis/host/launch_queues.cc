#include "analysis/host/launch_queues.h"
#include <absl/container/flat_hash_map.h>
#include "model/importer.h"
#include "model/tracks.h"

namespace fleetprof {
namespace {

using Launch = QueuedWork::Launch;

// The events of a stream that are work, from those that overlap `during` to the next after it.
SpillVector<size_t> WorkOn(const LabelledTrack& stream, Interval during) {
  const auto is_work = [](const Label& label) {
    return label.is_op && label.activity != Activity::kOther;
  };
  SpillVector<size_t> work;
  bool is_past = false;
  ForEachWith(stream, is_work, [&](size_t event) {
    if (is_past || stream.SpanOf(event).end < during.begin) return;
    work.push_back(event);
    is_past = stream.SpanOf(event).begin >= during.end;
  });
  return work;
}

using Streams = std::vector<std::pair<const LabelledTrack*, SpillVector<size_t>>>;

class HostCalls {
 public:
  // Of the work on `streams`.
  HostCalls(std::span<const LabelledTrack> tracks, const Streams& streams) {
    for (const auto& [stream, work] : streams) {
      for (const size_t event : work) {
        if (stream->TypeOf(event).has_correlation_id)
          spans_.try_emplace(stream->track->correlation_id[event]);
      }
    }
    for (const LabelledTrack& thread : tracks) {
      if (thread.plane->kind != Plane::Kind::kHost || spans_.empty()) continue;
      const auto launches = [&](uint32_t type) {
        return thread.plane->types[type].has_correlation_id;
      };
      ForEachOfType(thread, launches, [&](size_t event) {
        const uint32_t id = thread.track->correlation_id[event];
        if (const auto call = spans_.find(id); call != spans_.end() && !call->second)
          call->second = thread.SpanOf(event);
        first_id_ = std::min(first_id_.value_or(id), id);
      });
    }
  }

  QueuedWork WorkOf(const LabelledTrack& stream, size_t event) const {
    QueuedWork work{stream.SpanOf(event), Launch::kUnknown, {}, stream.TypeOf(event).long_name};
    if (!stream.TypeOf(event).has_correlation_id) return work;
    const uint32_t id = stream.track->correlation_id[event];
    if (const std::optional<Interval>& call = spans_.at(id)) {
      std::tie(work.launch, work.call) = std::pair(Launch::kRecorded, *call);
    } else if (id < first_id_) {
      work.launch = Launch::kBeforeCapture;  // Correlation ids rise with time.
    }
    return work;
  }

 private:
  absl::flat_hash_map<uint32_t, std::optional<Interval>> spans_;
  std::optional<uint32_t> first_id_;
};

std::vector<LaunchQueue> StreamsOf(size_t plane, const Streams& streams, const HostCalls& calls) {
  std::vector<LaunchQueue> queues;
  for (const auto& [stream, work] : streams) {
    if (stream->plane_index != plane || work.empty()) continue;
    LaunchQueue& queue = queues.emplace_back(LaunchQueue{stream->track->name});
    for (const size_t event : work) queue.work.push_back(calls.WorkOf(*stream, event));
  }
  return queues;
}

std::vector<LaunchQueue> CoreOf(size_t plane, const Trace& trace, const ProgramRuns& runs) {
  std::vector<LaunchQueue> core;
  for (const ProgramRun& run : std::ranges::equal_range(runs.list, plane, {}, &ProgramRun::plane)) {
    if (core.empty()) core.emplace_back();
    QueuedWork& work =
        core[0].work.emplace_back(QueuedWork{run.span, Launch::kUnknown, {}, run.program});
    if (run.launch && !runs.may_be_shifted)
      std::tie(work.launch, work.call) = std::pair(Launch::kRecorded, SpanOf(trace, *run.launch));
  }
  return core;
}

// Twice the lower quartile, since some of the others are held up.
Picos UsualLimit(SpillVector<Picos> times) {
  constexpr Picos kLeast = 30'000'000;
  constexpr size_t kFewest = 4;
  if (times.size() < kFewest) return kLeast;
  const auto quick = times.begin() + std::ssize(times) / 4;
  std::ranges::nth_element(times, quick);
  return std::max(kLeast, 2 * std::clamp<Picos>(*quick, 0, kMaxPicos / 2));
}

LaunchCost CostOfLaunches(std::span<const LaunchQueue> queues) {
  SpillVector<Picos> calls;
  SpillVector<Picos> delays;  // Of launches onto an idle queue.
  for (const LaunchQueue& queue : queues) {
    for (size_t i = 0; i < queue.work.size(); ++i) {
      const QueuedWork& work = queue.work[i];
      if (work.launch != Launch::kRecorded) continue;
      calls.push_back(std::min(work.call.end, work.span.begin) - work.call.begin);
      if (i > 0 && work.call.begin > queue.work[i - 1].span.end)
        delays.push_back(work.span.begin - work.call.end);
    }
  }
  return {UsualLimit(std::move(calls)), UsualLimit(std::move(delays))};
}

}  // namespace

SpillVector<QueuedWork> DeviceQueues::AllWork() const {
  SpillVector<QueuedWork> all;
  for (const LaunchQueue& queue : queues)
    all.insert(all.end(), queue.work.begin(), queue.work.end());
  if (queues.size() > 1)
    std::ranges::stable_sort(all, {}, [](const QueuedWork& work) { return work.span.begin; });
  return all;
}

std::vector<DeviceQueues> FindLaunchQueues(const HostModel& model, Interval during) {
  const auto is_gpu = [&](const WorkUnit& unit) { return model.IsGpu(unit); };
  const std::vector<LabelledTrack> tracks = LabelledTracks(model);
  Streams streams;
  for (const LabelledTrack& track : tracks) {
    if (track.is_stream()) streams.emplace_back(&track, WorkOn(track, during));
  }
  const HostCalls calls(tracks, streams);
  absl::Status unlinked;
  const ProgramRuns runs = std::ranges::all_of(model.units, is_gpu)
                               ? ProgramRuns()
                               : model.importer->FindRuns(model, unlinked);
  std::vector<DeviceQueues> devices;
  for (const WorkUnit& unit : model.units) {
    // The devices of one CPU run each program together.
    if (!devices.empty() && devices.back().plane == unit.plane) continue;
    std::vector<LaunchQueue> queues = is_gpu(unit) ? StreamsOf(unit.plane, streams, calls)
                                                   : CoreOf(unit.plane, model.trace, runs);
    const LaunchCost usual = CostOfLaunches(queues);
    if (!queues.empty()) devices.push_back({unit.plane, unit.name, std::move(queues), usual});
  }
  return devices;
}

QueueDepths DepthsOf(const LaunchQueue& queue, Picos capture_start) {
  QueueDepths counter;
  if (std::ranges::count(queue.work, Launch::kRecorded, &QueuedWork::launch) == 0) return counter;
  SpillVector<std::pair<Picos, int>> changes;
  for (const QueuedWork& work : queue.work) {
    const Picos launched = work.launch == Launch::kRecorded        ? work.call.begin
                           : work.launch == Launch::kBeforeCapture ? capture_start
                                                                   : work.span.begin;
    changes.emplace_back(std::min(launched, work.span.begin), 1);
    changes.emplace_back(work.span.end, -1);
  }
  std::ranges::sort(changes);
  double depth = 0;
  for (size_t i = 0; i < changes.size(); ++i) {
    depth += changes[i].second;
    if (i + 1 < changes.size() && changes[i + 1].first == changes[i].first) continue;
    counter.times.push_back(changes[i].first);
    counter.depths.push_back(depth);
  }
  return counter;
}

}  // namespace fleetprof
