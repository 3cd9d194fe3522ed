#include "import/xla/track_roles.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "import/xla/activities.h"
#include "import/xla/names.h"

namespace fleetprof {
namespace {

TrackRole RoleOfDeviceLine(const Plane& plane, const Track& track) {
  if (plane.kind == Plane::Kind::kTpu && track.name == "XLA Ops") return TrackRole::kOps;
  if (plane.kind == Plane::Kind::kGpu && track.name.starts_with("Stream")) return TrackRole::kOps;
  // With aggregated tracing, one event of the tracer's own renames the line that holds the kernels.
  if (plane.kind == Plane::Kind::kGpu && track.name == "CUPTI overhead") {
    const auto is_kernel = [&](uint32_t type) { return !IsTracerOverhead(plane.types[type].name); };
    return track.HasEvent(is_kernel) ? TrackRole::kOps : TrackRole::kOther;
  }
  if (plane.kind == Plane::Kind::kOther && track.name == "Sparse Core Ops")
    return TrackRole::kOffloadedOps;
  constexpr std::pair<std::string_view, TrackRole> kStored[] = {
      {"Steps", TrackRole::kSteps},
      {"XLA Modules", TrackRole::kPrograms},
      {"XLA Ops", TrackRole::kOpSpans},
      {"Framework Ops", TrackRole::kFrameworkOps},
      {"TensorFlow Ops", TrackRole::kFrameworkOps},
      {"Framework Name Scope", TrackRole::kScopes},
      {"TensorFlow Name Scope", TrackRole::kScopes},
      {"Source code", TrackRole::kSource}};
  const std::string_view name = std::string_view(track.name).substr(0, track.name.find(" - from"));
  const auto* found = std::ranges::find(kStored, name, [](const auto& row) { return row.first; });
  return found == std::end(kStored) ? TrackRole::kOther : found->second;
}

void AssignThreadRoles(Plane& plane) {
  const bool has_markers = std::ranges::any_of(
      plane.tracks, [](const Track& track) { return !track.step_markers.empty(); });
  std::vector<char> launches(plane.types.size());
  std::ranges::transform(plane.types, launches.begin(), IsLaunch);
  for (Track& track : plane.tracks) {
    if (has_markers ? !track.step_markers.empty()
                    : track.HasEvent([&](uint32_t type) { return launches[type] != 0; })) {
      track.role = TrackRole::kStepThread;
    } else {
      track.role =
          track.name.starts_with("tf_data_") ? TrackRole::kInputThread : TrackRole::kThread;
    }
  }
  // Python's threads keep their process's name, or are called "Thread-N". A runtime names its own.
  const auto stem_of = [](const Track& track) {
    return std::string_view(track.name).substr(0, track.name.find('/'));
  };
  const Track* main = plane.FindTrack(TrackRole::kStepThread);
  for (Track& track : plane.tracks) {
    track.is_runtimes =
        !track.name.starts_with("python") && !track.name.starts_with("Thread") &&
        (main == nullptr || stem_of(track) != stem_of(*main)) &&
        !track.HasEvent([&](uint32_t type) { return plane.types[type].name.starts_with('$'); });
  }
}

// An op that gives only its program's id takes the name from a run of that program.
void NamePrograms(Plane& plane) {
  const Track* runs = plane.FindTrack(TrackRole::kPrograms);
  if (runs == nullptr) return;
  absl::flat_hash_map<uint64_t, std::string_view> names;
  for (const uint32_t type : runs->types_used) {
    const auto [name, id] = SplitModuleName(plane.types[type].long_name);
    names.try_emplace(id, name);
  }
  for (EventType& type : plane.types) {
    if (!type.program.empty() || !type.program_id) continue;
    if (const auto found = names.find(*type.program_id); found != names.end())
      type.program = found->second;
  }
}

}  // namespace

bool IsLaunch(const EventType& type) {
  return type.name.starts_with("PjitFunction") || type.name.starts_with("TFE_Py_Execute");
}

void AssignRoles(Trace& trace) {
  for (Plane& plane : trace.planes) {
    for (EventType& type : plane.types) {
      // An op inside another is written as "outer::inner".
      if (const size_t nesting = type.op.rfind("::"); nesting != type.op.npos)
        type.op.remove_prefix(nesting + 2);
      if (plane.kind == Plane::Kind::kHost && TensorFlowOpType(type.long_name))
        type.scope = type.long_name.substr(0, type.long_name.find(':'));
      if (IsLaunch(type)) type.scope = FunctionOfLaunch(type.name);
      if (plane.kind == Plane::Kind::kHost && type.name.starts_with('$'))
        type.scope = type.name.substr(1);
    }
    if (plane.kind == Plane::Kind::kHost) {
      AssignThreadRoles(plane);
      continue;
    }
    for (Track& track : plane.tracks) {
      track.role = RoleOfDeviceLine(plane, track);
      if (track.role == TrackRole::kOther) track.own_duration = {};
    }
    NamePrograms(plane);
  }
}

}  // namespace fleetprof
