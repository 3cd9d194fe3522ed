#include "import/xla/capture_gaps.h"

#include <algorithm>

#include "base/text.h"
#include "import/xla/names.h"
#include "import/xla/profile_options.h"
#include "model/tracks.h"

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
  const auto marks = std::ranges::find(plane.tracks, "XLA TraceMe", &Track::name);
  return plane.FindArgument("dropped_traces").Integer() > 0 ||
         (marks != plane.tracks.end() && std::ranges::any_of(marks->type, is_mark));
}

// ROCm's collector stops there, and leaves no word of it.
bool ReachesRocmLimit(const Trace& trace) {
  constexpr size_t kLimit = size_t{4} << 20;
  size_t activities = 0;
  size_t calls = 0;
  for (const Plane& plane : trace.planes) {
    if (plane.FindArgument("device_vendor").Text() != "AMD") continue;
    for (const Track& track : plane.tracks)
      activities += track.role == TrackRole::kOps ? track.size() : 0;
  }
  for (const Plane& plane : trace.planes) {
    if (plane.kind != Plane::Kind::kHost || activities < kLimit / 4) continue;
    for (const Track& track : plane.tracks) {
      calls += std::ranges::count_if(
          track.type, [&](uint32_t type) { return plane.types[type].has_correlation_id; });
    }
  }
  // A few of the collected events are left out of the file, or merged.
  const auto is_at_limit = [](size_t count) {
    return count <= kLimit && count >= kLimit - kLimit / 200;
  };
  return is_at_limit(activities) || is_at_limit(calls);
}

void NoteLosses(HostModel& model) {
  const Trace& trace = model.trace;
  model.partial = std::ranges::any_of(trace.warnings, TellsOfLoss);
  if (const auto plane = std::ranges::find_if(trace.planes, DroppedBuffers);
      plane != trace.planes.end()) {
    model.partial = true;
    model.warnings.push_back(plane->name + " dropped trace buffers: capture for a shorter time");
  }
  if (ReachesRocmLimit(trace)) {
    model.partial = true;
    model.warnings.emplace_back(
        "ROCm's collector seems to have stopped at its limit of 4 Mi events: capture for a shorter "
        "time");
  }
}

// "TPU" or "GPU" if the event hands work to one.
std::string_view DeviceLaunchedBy(const EventType& type) {
  const std::string_view name = type.name;
  const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
  if (name == "DoEnqueueProgram" ||
      (has("Execute") && (has("Tpu") || has("TPU") || has("tpu::")) && has("::")))
    return "TPU";
  const bool is_driver = name.starts_with("cu") || name.starts_with("hip");
  return (is_driver && (has("LaunchKernel") || has("GraphLaunch"))) ||
                 name.starts_with("GpuExecutable::Execute")
             ? "GPU"
             : "";
}

void NoteMissingDevices(HostModel& model) {
  const auto has_events = [](const Plane& plane) {
    return plane.IsAccelerator() && std::ranges::any_of(plane.tracks, [](const Track& track) {
             return track.size() + track.aggregated.size() > 0;
           });
  };
  if (std::ranges::any_of(model.trace.planes, has_events)) return;
  for (const Plane& plane : model.trace.planes) {
    for (const EventType& type : plane.types) {
      const std::string_view device =
          plane.kind == Plane::Kind::kHost ? DeviceLaunchedBy(type) : "";
      if (device.empty()) continue;
      model.warnings.push_back(fmt::format(
          "launches work on a {0}, but holds no {0} events, so its figures are the host's alone: "
          "check that the device tracer is on, and that no other profiler has the device",
          device));
      return;
    }
  }
}

// Python's tracer records the functions that start and stop it, and stopping may take seconds.
Interval JobExtent(const HostModel& model) {
  const Interval whole{model.trace.begin, model.trace.end};
  Interval job = whole;
  const std::vector<LabelledTrack> tracks = LabelledTracks(model);
  for (const LabelledTrack& labelled : tracks) {
    const auto for_each_call = [&](std::initializer_list<std::string_view> functions,
                                   const auto& visit) {
      const auto is_call = [&](uint32_t type) {
        const std::string_view name = labelled.plane->types[type].name;
        return IsPythonFrame(name, "profiler.py", functions) ||
               IsPythonFrame(name, "profiler_v2.py", functions);
      };
      ForEachOfType(labelled, is_call, [&](size_t event) { visit(labelled.SpanOf(event)); });
    };
    for_each_call({"start_trace", "start"},
                  [&](Interval call) { job.begin = std::max(job.begin, call.end); });
    for_each_call({"stop_trace", "stop"},
                  [&](Interval call) { job.end = std::min(job.end, call.begin); });
  }
  if (job == whole || job.length() <= 0) return whole;
  // Devices go on with what was launched before.
  for (const LabelledTrack& labelled : tracks) {
    const auto is_op = [&](uint32_t type) { return labelled.labels[type].is_op; };
    const Column<uint32_t>& types = labelled.track->type;
    const uint32_t* first = std::ranges::find_if(types, is_op);
    if (first == types.end()) continue;
    const uint32_t* last = types.end() - 1;
    while (!is_op(*last)) --last;
    job = Hull(job,
               Hull(labelled.SpanOf(first - types.begin()), labelled.SpanOf(last - types.begin())));
  }
  return job;
}

std::optional<Picos> RecordedStop(const Trace& trace) {
  for (const Plane& plane : trace.planes) {
    const std::optional<int64_t> stop = plane.FindArgument("profile_stop_time").Integer();
    if (trace.origin_unix_ns && stop > trace.origin_unix_ns)
      return std::min(*stop - *trace.origin_unix_ns, kMaxPicos / 1000) * 1000;
  }
  return std::nullopt;
}

}  // namespace

void NoteCaptureGaps(HostModel& model) {
  NoteLosses(model);
  NoteMissingDevices(model);
  model.job_extent = JobExtent(model);
  if (model.job_extent.end == model.trace.end) model.recorded_until = RecordedStop(model.trace);
  model.is_timed = std::ranges::any_of(model.trace.planes, [](const Plane& plane) {
    const auto options = ParseProfileOptions(plane.FindArgument("profile_options").Bytes());
    return options && options->others.contains("duration_ms");
  });
}

}  // namespace fleetprof
