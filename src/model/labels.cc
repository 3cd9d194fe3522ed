#include "model/labels.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>

#include "import/xla/hlo/opcodes.h"

namespace fleetprof {
namespace {

template <typename Predicate>
bool HasEvent(const Track& track, const Predicate& has_type) {
  return std::ranges::any_of(track.type, has_type) ||
         std::ranges::any_of(track.aggregated, has_type, &AggregatedEvent::type);
}

Label XlaOpLabel(std::string_view opcode) {
  return {.activity = ActivityOfOpcode(opcode), .is_op = true, .yields = IsControlFlow(opcode)};
}

Label GpuLabel(const EventType& type) {
  Activity activity = ActivityOfGpuEvent(type.name);
  // XLA runs some collectives in kernels of its own, which only their op gives away.
  if (activity == Activity::kCompute && !type.hlo_op.empty() &&
      ActivityOfOpcode(GuessOpcode(OpName(type))) == Activity::kCollective) {
    activity = Activity::kCollective;
  }
  return {.activity = activity, .is_op = true};
}

Label DeviceOpLabel(const Plane& plane, const EventType& type) {
  if (plane.kind == Plane::Kind::kGpu) return GpuLabel(type);
  return XlaOpLabel(type.hlo_category.empty() ? GuessOpcode(type.name) : type.hlo_category);
}

// A GPU launch names its op too, but only queues it.
bool IsXlaCpuOp(const EventType& type) { return !type.hlo_op.empty() && !type.has_correlation_id; }

using InstructionId = std::pair<uint64_t, std::string_view>;

InstructionId KeyOf(const EventType& type) { return {type.program_id.value_or(0), OpName(type)}; }

// CPU events carry no category, and a name does not tell what an op is: the HLO does.
absl::Status ReadOpcodes(const Trace& trace, const Plane& plane,
                         absl::flat_hash_map<InstructionId, std::string>& opcodes) {
  absl::flat_hash_set<uint64_t> programs;
  for (const EventType& type : plane.types) {
    if (!IsXlaCpuOp(type)) continue;
    opcodes[KeyOf(type)] = GuessOpcode(OpName(type));
    if (type.program_id) programs.insert(*type.program_id);
  }
  if (programs.empty() || trace.details == nullptr) return absl::OkStatus();

  absl::Status status;
  status.Update(trace.details->VisitPrograms([&](uint64_t program, std::string_view proto) {
    if (!programs.contains(program)) return;
    status.Update(VisitOpcodes(proto, [&](std::string_view name, std::string_view opcode) {
      const auto found = opcodes.find(InstructionId(program, name));
      if (found != opcodes.end() && !opcode.starts_with("async-")) found->second = opcode;
    }));
  }));
  return status;
}

bool IsLaunch(const EventType& type) {
  return type.name.starts_with("PjitFunction") || type.name.starts_with("TFE_Py_Execute");
}

// The threads that mark steps; with no marks, those that launch programs.
std::vector<bool> FindStepThreads(const Plane& plane) {
  std::vector<bool> found;
  found.reserve(plane.tracks.size());
  for (const Track& track : plane.tracks) found.push_back(!track.step_markers.empty());
  if (std::ranges::count(found, true) > 0) return found;

  std::vector<char> launches;
  launches.reserve(plane.types.size());
  for (const EventType& type : plane.types) launches.push_back(IsLaunch(type));
  for (size_t i = 0; i < found.size(); ++i) {
    found[i] = HasEvent(plane.tracks[i], [&](uint32_t type) { return launches[type] != 0; });
  }
  return found;
}

}  // namespace

bool IsOpLine(const Plane& plane, const Track& track) {
  if (plane.kind == Plane::Kind::kTpu) return track.name == "XLA Ops";
  return plane.kind == Plane::Kind::kGpu && track.name.starts_with("Stream");
}

std::string_view DeviceName(std::string_view plane_name) {
  if (plane_name.starts_with("/device:")) plane_name.remove_prefix(plane_name.find(':') + 1);
  return plane_name;
}

std::string_view OpName(const EventType& type) {
  if (type.hlo_op.empty()) return TensorFlowOpType(type.long_name) ? type.long_name : type.name;
  const size_t nesting = type.hlo_op.rfind("::");
  return nesting == std::string_view::npos ? type.hlo_op : type.hlo_op.substr(nesting + 2);
}

Labels::Labels(const Trace& trace) : trace_(&trace), planes_(trace.planes.size()) {
  for (size_t i = 0; i < planes_.size(); ++i) {
    if (trace.planes[i].kind != Plane::Kind::kHost) LabelDevice(i);
  }
  const bool host_runs_ops = unit_planes_.empty();
  for (size_t i = 0; i < planes_.size(); ++i) {
    if (trace.planes[i].kind == Plane::Kind::kHost) LabelHost(i, host_runs_ops);
  }
}

std::span<const Label> Labels::Of(size_t plane, size_t track) const {
  const PlaneLabels& labels = planes_[plane];
  return labels.is_main[track] ? labels.on_main : labels.on_others;
}

bool Labels::DrivesSteps(size_t plane, size_t track) const {
  return trace_->planes[plane].kind == Plane::Kind::kHost && planes_[plane].is_main[track];
}

bool Labels::RunsOps(size_t plane, size_t track) const {
  const std::span<const Label> labels = Of(plane, track);
  return HasEvent(trace_->planes[plane].tracks[track],
                  [&](uint32_t type) { return labels[type].is_op; });
}

void Labels::LabelDevice(size_t plane_index) {
  const Plane& plane = trace_->planes[plane_index];
  PlaneLabels& labels = planes_[plane_index];
  labels.on_others.resize(plane.types.size());
  for (const EventType& type : plane.types) labels.on_main.push_back(DeviceOpLabel(plane, type));

  // A device that only receives a few copies would drag down the mean over devices.
  const auto is_work = [&](uint32_t type) {
    const Activity activity = labels.on_main[type].activity;
    return activity == Activity::kCompute || activity == Activity::kCollective;
  };
  bool works = false;
  for (const Track& track : plane.tracks) {
    labels.is_main.push_back(IsOpLine(plane, track));
    works = works || (labels.is_main.back() && HasEvent(track, is_work));
  }
  if (!works) {
    for (Label& label : labels.on_main) {
      label = {.activity = label.activity, .unit = Label::kNoUnit};
    }
    return;
  }

  const int32_t unit = AddUnit(plane, plane.name.substr(plane.name.find(':') + 1));
  for (size_t type = 0; type < plane.types.size(); ++type) {
    labels.on_main[type].unit = unit;
    // A TPU core waits for the others here, before the program's first op.
    if (plane.types[type].name == "barrier-cores") {
      labels.on_others[type] = {.activity = Activity::kCollective, .unit = unit};
    }
  }
}

void Labels::LabelHost(size_t plane_index, bool runs_ops) {
  const Plane& plane = trace_->planes[plane_index];
  absl::flat_hash_map<InstructionId, std::string> opcodes;
  if (runs_ops) {
    if (const absl::Status status = ReadOpcodes(*trace_, plane, opcodes); !status.ok()) {
      warning_ = "ops are classed by their names alone: " + MessageOf(status);
    }
  }

  PlaneLabels& labels = planes_[plane_index];
  labels.is_main = FindStepThreads(plane);
  std::map<int32_t, int32_t> unit_of_ordinal;
  for (const EventType& type : plane.types) {
    Label label;
    const std::optional<std::string_view> op_type = TensorFlowOpType(type.long_name);
    if (type.marks_step) {
      label.activity = Activity::kStep;
    } else if (runs_ops && IsXlaCpuOp(type)) {
      label = XlaOpLabel(opcodes[KeyOf(type)]);
    } else if (runs_ops && op_type) {
      label = {.activity = ActivityOfTensorFlowOp(*op_type),
               .is_op = true,
               .yields = IsControlFlow(*op_type),
               .is_framework_op = true};
    } else if (type.is_input_stage || (op_type && op_type->starts_with("IteratorGetNext"))) {
      label.activity = Activity::kInput;
    } else {
      label.is_python_frame = type.name.starts_with('$');
      label.launches = IsLaunch(type);
      if (!label.is_python_frame && !label.launches)
        label.activity = ActivityOfRuntimeSpan(type.name);
    }
    if (label.is_op) unit_of_ordinal[type.device_ordinal] = 0;
    labels.on_others.push_back(label);
  }

  for (auto& [ordinal, unit] : unit_of_ordinal) {
    unit = AddUnit(plane, "CPU:" + std::to_string(ordinal));
  }
  for (size_t i = 0; i < plane.types.size(); ++i) {
    Label& label = labels.on_others[i];
    if (label.is_op) label.unit = unit_of_ordinal[plane.types[i].device_ordinal];
    Label& on_main = labels.on_main.emplace_back(label);
    // Input in the background holds no step up, so an annotation counts only on a step's thread.
    if (label.activity == Activity::kOther && !label.is_python_frame &&
        SoundsLikeInput(plane.types[i].name)) {
      on_main.activity = Activity::kInput;
    }
  }
}

int32_t Labels::AddUnit(const Plane& plane, std::string name) {
  unit_names_.push_back(std::move(name));
  unit_planes_.push_back(&plane);
  return static_cast<int32_t>(unit_planes_.size() - 1);
}

}  // namespace fleetprof
