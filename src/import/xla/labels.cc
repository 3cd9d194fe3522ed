#include "import/xla/labels.h"

#include <algorithm>
#include <map>

#include "base/parallel_blocks.h"
#include "import/common/units.h"
#include "import/xla/activities.h"
#include "import/xla/device_labels.h"
#include "import/xla/host_labels.h"
#include "import/xla/names.h"
#include "model/op_table.h"

namespace fleetprof {
namespace {

OpKey KeyOfDeviceOp(const Plane& plane, const EventType& type) {
  if (plane.kind != Plane::Kind::kGpu || !type.op.empty())
    return OpKey::Of(Op::Place::kDevice, InstructionName(type), type);
  return OpKey::Of(Op::Place::kDevice, type.long_name, type, ParseFrameworkOp(type.scope).name);
}

void LabelDevices(HostModel& model, Instructions& instructions, OpTable& ops) {
  const std::vector<Plane>& planes = model.trace.planes;

  for (size_t p = 0; p < planes.size(); ++p) {
    if (planes[p].kind == Plane::Kind::kHost) continue;
    model.labels[p].usual.resize(planes[p].types.size());
    if (planes[p].FindTrack(TrackRole::kOps) == nullptr) continue;
    model.labels[p].by_role.emplace_back(TrackRole::kOps, std::vector<Label>());
    ReadWrappedOps(planes[p], instructions);
  }
  ParallelFor(planes.size(), [&](size_t p) {
    if (model.labels[p].by_role.empty()) return;
    model.labels[p].by_role[0].second = LabelDeviceOps(planes[p], instructions);
  });
  AddDeviceUnits(model);
  for (size_t p = 0; p < planes.size(); ++p) {
    if (model.labels[p].by_role.empty()) continue;
    for (size_t i = 0; i < planes[p].types.size(); ++i) {
      Label& label = model.labels[p].by_role[0].second[i];
      label.op = ops.Intern(KeyOfDeviceOp(planes[p], planes[p].types[i]));
      // A TPU core waits for the others here, before the program's first op.
      if (label.unit >= 0 && planes[p].types[i].name == "barrier-cores") {
        model.labels[p].usual[i] = {.activity = Activity::kCollective, .unit = label.unit};
      }
    }
  }
}

void LabelSparseCores(HostModel& model, OpTable& ops) {
  for (size_t p = 0; p < model.labels.size(); ++p) {
    const Plane& plane = model.trace.planes[p];
    if (plane.FindTrack(TrackRole::kOffloadedOps) == nullptr) continue;
    std::vector<Label> labels;
    for (const EventType& type : plane.types) {
      labels.push_back({.yields = IsControlFlow(type.category),
                        .unit = Label::kNoUnit,
                        .op = ops.Intern(OpKey::Of(Op::Place::kSparseCore, InstructionName(type),
                                                   type, type.scope))});
    }
    model.labels[p].by_role.emplace_back(TrackRole::kOffloadedOps, std::move(labels));
  }
}

std::optional<OpKey> KeyOfHostOp(const EventType& type, const Label& label) {
  if (label.is_op && IsXlaCpuOp(type)) return OpKey::Of(Op::Place::kDevice, type.op, type);
  const bool may_be_op = !type.marks_step && !type.has_correlation_id;
  if (type.is_input_stage || (may_be_op && !ParseFrameworkOp(type.long_name).type.empty()))
    return OpKey::Of(Op::Place::kHost, type.long_name);
  if (type.is_eager_call && !type.scope.empty()) return OpKey::Of(Op::Place::kHost, type.scope);
  return std::nullopt;
}

void LabelThreads(HostModel& model, size_t p, HostSetting setting, Instructions& instructions,
                  OpTable& ops) {
  const Plane& plane = model.trace.planes[p];
  PlaneLabels& labels = model.labels[p] = LabelHostEvents(plane, setting, instructions);
  std::map<int32_t, int32_t> unit_of_ordinal;
  for (size_t i = 0; i < plane.types.size(); ++i) {
    if (labels.usual[i].is_op) unit_of_ordinal[plane.types[i].device_ordinal] = 0;
  }
  for (auto& [ordinal, unit] : unit_of_ordinal) {
    unit = static_cast<int32_t>(model.units.size());
    model.units.push_back({"CPU:" + std::to_string(ordinal), p});
  }
  std::vector<std::optional<OpKey>> keys(plane.types.size());
  ParallelForBlocks(keys.size(),
                    [&](size_t i) { keys[i] = KeyOfHostOp(plane.types[i], labels.usual[i]); });
  for (size_t i = 0; i < plane.types.size(); ++i) {
    const OpId op = keys[i] ? ops.Intern(*keys[i]) : kNoOp;
    const auto place = [&](Label& label) {
      label.op = op;
      if (label.is_op && label.unit != Label::kNoUnit)
        label.unit = unit_of_ordinal[plane.types[i].device_ordinal];
    };
    place(labels.usual[i]);
    for (auto& [role, own] : labels.by_role) place(own[i]);
  }
}

}  // namespace

void AddLabels(HostModel& model, Instructions& instructions) {
  model.labels.resize(model.trace.planes.size());
  // Devices have their ops in common, but not with the host.
  std::map<Plane::Kind, size_t> most_types;
  for (const Plane& plane : model.trace.planes)
    most_types[plane.kind] = std::max(most_types[plane.kind], plane.types.size());
  size_t expected = 0;
  for (const auto& [kind, types] : most_types) expected += types;
  OpTable ops(expected);
  LabelDevices(model, instructions, ops);
  LabelSparseCores(model, ops);
  const HostSetting setting = SettingOf(model);
  for (size_t p = 0; p < model.labels.size(); ++p) {
    if (model.trace.planes[p].kind == Plane::Kind::kHost)
      LabelThreads(model, p, setting, instructions, ops);
  }
  ops.MoveInto(model);
}

}  // namespace fleetprof
