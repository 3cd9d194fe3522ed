#include "import/xla/hardware/training.h"

#include "import/xla/activities.h"
#include "import/xla/program_library.h"
#include "model/host_slice.h"

namespace fleetprof {
namespace {

class Evidence {
 public:
  void See(std::string_view op_name) {
    if (!op_name.empty() && !IsSettled()) training_ = IsInBackwardPass(op_name);
  }
  bool IsSettled() const { return training_.value_or(false); }
  std::optional<bool> training() const { return training_; }

 private:
  std::optional<bool> training_;
};

// Older GPU profilers call the framework's op "level 0".
constexpr std::string_view kOpNames[] = {"tf_op", "level 0"};

absl::Status SearchPlane(const Trace& trace, size_t index, Evidence& evidence) {
  const Plane& plane = trace.planes[index];
  const auto see = [&](size_t, std::span<const ArgumentView> names) {
    for (const ArgumentView& name : names) evidence.See(name.Text());
  };
  if (plane.kind == Plane::Kind::kTpu) return trace.VisitTypes(index, kOpNames, see);
  for (size_t t = 0; t < plane.tracks.size() && !evidence.IsSettled(); ++t) {
    if (plane.tracks[t].role != TrackRole::kOps) continue;
    FP_RETURN_IF_ERROR(trace.VisitEvents(index, t, kOpNames, see));
  }
  for (const EventType& type : plane.types) {
    if (TensorFlowOpType(type.long_name)) evidence.See(type.long_name);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<bool>> IsTraining(const HostSlice& host) {
  Evidence evidence;
  for (size_t p = 0; p < host.trace.planes.size(); ++p) {
    FP_RETURN_IF_ERROR(SearchPlane(host.trace, p, evidence));
    if (evidence.IsSettled()) return evidence.training();
  }
  FP_ASSIGN_OR_RETURN(const HostPrograms programs, host.programs->LoadThoseThatRan(host.trace));
  for (const auto& [id, module] : programs.modules) {
    for (const hlo::Instruction& op : module->instructions()) evidence.See(op.op_name);
  }
  return evidence.training();
}

}  // namespace fleetprof
