#include "import/torch/labels.h"
#include "import/common/units.h"
#include "import/common/words.h"
#include "import/torch/collective_types.h"
#include "import/torch/names.h"
#include "model/op_table.h"

namespace fleetprof::torch {
namespace {

OpKey KeyOf(Op::Place place, const EventType& type, const TypeOrigin& origin,
            const ProcessFacts& facts) {
  OpKey key = OpKey::Of(place, type.name, {}, type.scope);
  if (origin.site != kAbsent) key.signature = facts.sites[origin.site].signature;
  return key;
}

Label LabelOfDeviceWork(const EventKind& kind) {
  Label label{
      .activity = Activity::kCompute, .is_op = true, .is_kernel = true, .is_bare_kernel = true};
  // A memset stays compute: a library's op clears its own workspace with it.
  if (kind.category == Category::kCopy) {
    label.activity =
        kind.name.find("PtoP") == kind.name.npos ? Activity::kCopy : Activity::kTransfer;
    label.direction = DirectionOfCopy(kind.name);
  } else if (kind.category == Category::kKernel && IsCollectiveKernel(kind.name)) {
    label.activity = Activity::kCollective;
  }
  return label;
}

void LabelGpu(HostModel& model, size_t p, const ProcessFacts& facts, OpTable& ops) {
  const Plane& plane = model.trace.planes[p];
  model.labels[p].usual.resize(plane.types.size());
  if (plane.FindTrack(TrackRole::kOps) == nullptr) return;
  std::vector<Label> labels(plane.types.size());
  for (uint32_t type = 0; type < labels.size(); ++type) {
    if (!IsDeviceWork(facts.KindOf(p, type).category)) continue;
    labels[type] = LabelOfDeviceWork(facts.KindOf(p, type));
    labels[type].op =
        ops.Intern(KeyOf(Op::Place::kDevice, plane.types[type], facts.origins[p][type], facts));
  }
  model.labels[p].by_role.emplace_back(TrackRole::kOps, std::move(labels));
}

Label LabelOfOp(const EventKind& kind, const TypeOrigin& origin, bool is_on_cpu) {
  if (IsCompilation(kind.name)) return {.activity = Activity::kCompile};
  if (is_on_cpu && IsCommunicationOp(kind.name)) return {.activity = Activity::kCollective};
  // Only the ops inside one that waits for a collective are known to compute.
  if (!is_on_cpu || origin.communicates || origin.annotation != kAbsent) return {};
  // Autograd's nodes and compiled regions may also wait unseen, so their time is compute only while
  // nothing else runs.
  const bool runs_others = kind.name.find("::") == kind.name.npos ||
                           kind.name.starts_with("autograd::") || kind.name.starts_with("torch::");
  return {.activity = Activity::kCompute,
          .is_op = true,
          .yields = runs_others,
          .is_framework_op = true,
          .unit = 0};
}

Label LabelOfHostType(const EventType& type, const EventKind& kind, const TypeOrigin& origin,
                      bool is_on_cpu) {
  switch (kind.category) {
    case Category::kOp:
      return LabelOfOp(kind, origin, is_on_cpu);
    case Category::kAnnotation:
      if (type.marks_step || ProfilerStepNumber(type.name) || ParseServingStep(type.name))
        return {.activity = Activity::kStep};
      if (RunsCollective(type.name))
        return {.activity = Activity::kCollective, .is_op = is_on_cpu, .unit = 0};
      return {.activity = IsCompilation(type.name) ? Activity::kCompile : Activity::kOther};
    case Category::kPython:
      // A built-in says less than the function that calls it.
      return {.call = CallOfPython(type.name),
              .is_python_frame = true,
              .is_noise = type.name.starts_with("<built-in")};
    case Category::kRuntime:
      return {.call = CallOfRuntime(type.name)};
    default:
      return {.is_noise = true};
  }
}

void LabelThreads(HostModel& model, const ProcessFacts& facts, OpTable& ops) {
  const Plane& plane = model.trace.planes[kHostPlane];
  const bool is_on_cpu = model.units.empty();
  std::vector<Label> usual;
  std::vector<Label> on_step_threads;
  std::vector<Label> on_input_threads;
  for (const EventType& type : plane.types) {
    const TypeOrigin& origin = facts.origins[kHostPlane][usual.size()];
    const EventKind& kind = facts.kinds[origin.kind];
    Label& label = usual.emplace_back(LabelOfHostType(type, kind, origin, is_on_cpu));
    if (label.is_op || kind.category == Category::kOp)
      label.op = ops.Intern(
          KeyOf(label.is_op ? Op::Place::kDevice : Op::Place::kHost, type, origin, facts));

    // Input in the background holds no step up. In a step, it outranks the ops that make the batch.
    Label& in_step = on_step_threads.emplace_back(label);
    if (kind.category == Category::kAnnotation && label.activity == Activity::kOther &&
        (IsLoaderWait(type.name) || SoundsLikeInput(type.name))) {
      in_step.activity = Activity::kInput;
      in_step.is_framework_op = is_on_cpu;
    }
    Label& in_pipeline = on_input_threads.emplace_back(label);
    if (label.activity == Activity::kCompute) {
      in_pipeline.activity = Activity::kInput;
      in_pipeline.unit = Label::kNoUnit;
    }
  }
  if (is_on_cpu && std::ranges::any_of(usual, &Label::is_op))
    model.units.push_back({"CPU:0", kHostPlane});
  PlaneLabels& labels = model.labels[kHostPlane] = {std::move(usual)};
  labels.by_role.emplace_back(TrackRole::kStepThread, std::move(on_step_threads));
  labels.by_role.emplace_back(TrackRole::kInputThread, std::move(on_input_threads));
}

}  // namespace

void AddLabels(HostModel& model, const ProcessFacts& facts) {
  model.labels.resize(model.trace.planes.size());
  OpTable ops(2 * facts.sites.size());
  for (size_t p = kHostPlane + 1; p < model.labels.size(); ++p) LabelGpu(model, p, facts, ops);
  AddDeviceUnits(model);
  LabelThreads(model, facts, ops);
  ops.MoveInto(model);
}

}  // namespace fleetprof::torch
