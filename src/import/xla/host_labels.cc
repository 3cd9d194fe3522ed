#include "import/xla/host_labels.h"

#include <algorithm>

#include "base/parallel_blocks.h"
#include "import/common/words.h"
#include "import/xla/activities.h"
#include "import/xla/device_labels.h"
#include "import/xla/names.h"
#include "import/xla/track_roles.h"

namespace fleetprof {
namespace {

ThreadCall CallOf(const EventType& type) {
  const std::string_view name = type.name;
  if (IsLaunch(type)) return ThreadCall::kLaunch;
  if (name.starts_with('$')) {
    if (IsPythonFrame(name, "queue.py", {"get"})) return ThreadCall::kTake;
    if (IsPythonFrame(name, "queue.py", {"put"})) return ThreadCall::kGive;
    const bool syncs = IsPythonFrame(name, "api.py", {"block_until_ready", "device_get"}) ||
                       IsPythonFrame(name, "array.py",
                                     {"_value", "__float__", "__int__", "__bool__", "__array__"});
    return syncs ? ThreadCall::kSync : ThreadCall::kNone;
  }
  if (name.starts_with("Iterator::") && name.ends_with("::Prefetch")) return ThreadCall::kTake;
  if (name == "PrefetchProduce") return ThreadCall::kGive;
  const bool is_driver = name.starts_with("cu") || name.starts_with("hip");
  const bool syncs = (is_driver && name.ends_with("Synchronize")) ||
                     name.ends_with("Buffer::Await") || name == "np.asarray(jax.Array)" ||
                     name.ends_with("BlockHostUntilDone") || name.ends_with("BlockHostUntilReady");
  return syncs ? ThreadCall::kSync : ThreadCall::kNone;
}

// The op that asks tf.data for a batch may return at once, and leave the wait to another thread.
bool WaitsForBatch(const EventType& type) {
  return type.name.starts_with("IteratorGetNext") && type.name.ends_with("Op::DoCompute");
}

Label LabelOfSpan(const EventType& type, HostSetting setting) {
  Label label{.call = CallOf(type), .is_python_frame = type.name.starts_with('$')};
  // A built-in, such as "$time sleep", says less than the function that calls it.
  label.is_noise = label.is_python_frame ? type.name.find(".py:") == type.name.npos
                                         : type.name.starts_with("end: ");
  if (label.is_python_frame || label.call == ThreadCall::kLaunch) return label;
  label.activity = ActivityOfRuntimeSpan(type.name);
  if (label.activity == Activity::kTransfer)
    label.activity = ActivityOfRendezvous(type.long_name, setting);
  return label;
}

// CPU events carry no category, and a name does not tell what an op is: the HLO does.
Label LabelOfCpuOp(const EventType& type, const Instructions& instructions) {
  const InstructionOutline* outline = instructions.Find(type.program_id, type.op);
  const bool tells = outline != nullptr && !outline->opcode.starts_with("async-");
  return LabelOfOpcode(tells ? outline->opcode : GuessOpcode(type.op));
}

Label LabelOfHostType(const EventType& type, HostSetting setting,
                      const Instructions& instructions) {
  if (type.marks_step) return {.activity = Activity::kStep};
  if (setting.runs_ops && IsXlaCpuOp(type)) return LabelOfCpuOp(type, instructions);
  const std::optional<std::string_view> op_type = TensorFlowOpType(type.long_name);
  if (setting.runs_ops && op_type) {
    return {.activity = ActivityOfTensorFlowOp(*op_type),
            .is_op = true,
            .yields = IsControlFlow(*op_type),
            .is_framework_op = true};
  }
  if (type.is_input_stage || WaitsForBatch(type) ||
      (op_type && op_type->starts_with("IteratorGetNext"))) {
    return {.activity = Activity::kInput};
  }
  return LabelOfSpan(type, setting);
}

}  // namespace

HostSetting SettingOf(const HostModel& model) {
  const bool has_one_gpu =
      model.units.size() == 1 && model.trace.planes[model.units[0].plane].kind == Plane::Kind::kGpu;
  const auto calls_others = [](const Plane& plane) {
    return std::ranges::any_of(plane.types, [](const EventType& type) {
      return type.name.find("RecvTensor") != type.name.npos;
    });
  };
  return {!model.UsesAccelerators(),
          has_one_gpu && std::ranges::none_of(model.trace.planes, calls_others)};
}

Activity ActivityOfRendezvous(std::string_view node, HostSetting setting) {
  if (!setting.runs_ops && node.find("IteratorGetNext") != node.npos) return Activity::kInput;
  return setting.has_lone_gpu ? Activity::kCopy : Activity::kTransfer;
}

PlaneLabels LabelHostEvents(const Plane& plane, HostSetting setting, Instructions& instructions) {
  if (setting.runs_ops) instructions.Read(plane, IsXlaCpuOp);
  const bool has_own_pool = std::ranges::any_of(plane.tracks, [](const Track& track) {
    return track.name.starts_with("tf_data_private_threadpool");
  });
  std::vector<Label> usual(plane.types.size());
  std::vector<Label> on_step_threads(usual.size());
  std::vector<Label> on_input_threads(usual.size());
  ParallelForBlocks(usual.size(), [&](size_t i) {
    const EventType& type = plane.types[i];
    Label& label = usual[i] = LabelOfHostType(type, setting, instructions);
    // With no pool of its own, the pipeline's ops pass for the model's, so the wait must outrank
    // them.
    if (setting.runs_ops && WaitsForBatch(type) && !has_own_pool) label.is_framework_op = true;

    // Input in the background holds no step up, so an annotation counts only on a step's thread.
    Label& in_step = on_step_threads[i] = label;
    if (label.activity == Activity::kOther && !label.is_python_frame && !type.has_correlation_id &&
        SoundsLikeInput(type.name)) {
      in_step.activity = Activity::kInput;
    }
    Label& in_pipeline = on_input_threads[i] = label;
    if (label.is_op) {
      in_pipeline.activity = Activity::kInput;
      in_pipeline.unit = Label::kNoUnit;
    }
  });
  PlaneLabels labels{std::move(usual)};
  labels.by_role.emplace_back(TrackRole::kStepThread, std::move(on_step_threads));
  labels.by_role.emplace_back(TrackRole::kInputThread, std::move(on_input_threads));
  return labels;
}

}  // namespace fleetprof
