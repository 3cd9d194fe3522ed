#include "import/xla/links/contexts.h"

#include <charconv>

namespace fleetprof {
namespace {

enum Wanted {
  kProducerType,
  kProducerId,
  kConsumerType,
  kConsumerId,
  kConsumerProcess,
  kAsync,
  kCorrelationId,
  kDeviceOrdinal,
  kQueueId,
  kRunId,
  kCoreType,
  kRequestId,
  kQueueAddress,
  kStepId,
  kIteration,
};
constexpr std::string_view kWanted[] = {"_pt",
                                        "_p",
                                        "_ct",
                                        "_c",
                                        "_pid",
                                        "_a",
                                        "correlation_id",
                                        "device_ordinal",
                                        "queue_id",
                                        "run_id",
                                        "core_type",
                                        "request_id",
                                        "queue_addr",
                                        "id",
                                        "iter_num"};

using Arguments = std::span<const ArgumentView>;
using Convention = ContextReader::Convention;

constexpr int64_t kTpuLaunchContextType = 12;
// A TPU keeps only this much of the host's number for a run.
constexpr int64_t kRunIdMask = (1 << 27) - 1;

Convention ConventionOf(const Plane& plane, const EventType& type) {
  if (plane.kind == Plane::Kind::kTpu) return {Context::kTpuLaunch, true};
  if (type.has_correlation_id) return {Context::kGpuLaunch, plane.kind == Plane::Kind::kGpu};
  const std::string_view name = type.long_name;
  if (name == "DoEnqueueProgram") return {Context::kTpuLaunch, false};
  if (name == "CompleteCallbacks") return {Context::kTpuLaunch, true};
  if (name == "ExecutorState::Process") return {Context::kExecutor, false};
  if (name == "IteratorGetNextOp::DoCompute" || name == "IteratorGetNextAsOptionalOp::DoCompute" ||
      name == "TpuExecuteOp") {
    return {Context::kExecutor, true};
  }
  if (name == "EnqueueRequestLocked") return {Context::kTpuQueue, false};
  if (name.ends_with("Request") || name.ends_with("RequestMulti") || name == "CustomWait" ||
      name == "PjrtAsyncWait") {
    return {Context::kTpuQueue, true};
  }
  return {};
}

std::optional<Context> ContextOf(Context::Kind kind, std::optional<int64_t> first,
                                 std::optional<int64_t> second, std::optional<int64_t> third = 0) {
  if (!first || !second || !third) return std::nullopt;
  return Context{kind, {*first, *second, *third}};
}

std::optional<Context> ExplicitContext(const ArgumentView& type, const ArgumentView& id,
                                       int64_t process) {
  if (!id.has_value()) return std::nullopt;
  // A device belongs to no process.
  const bool is_launch = type.Integer() == kTpuLaunchContextType;
  return ContextOf(Context::kExplicit, type.Integer(), id.Integer(), is_launch ? 0 : process);
}

std::optional<Context> TpuLaunchContext(Arguments found, std::optional<int64_t> device) {
  const std::optional<int64_t> run = found[kRunId].Integer();
  if (!run) return std::nullopt;
  const uint64_t core_type = found[kCoreType].Integer().value_or(0);
  return ContextOf(Context::kTpuLaunch, device ? device : found[kDeviceOrdinal].Integer(),
                   found[kQueueId].Integer(),
                   static_cast<int64_t>(core_type << 32U) | (*run & kRunIdMask));
}

std::optional<Context> ConventionalContext(Context::Kind kind, Arguments found,
                                           std::optional<int64_t> device) {
  switch (kind) {
    case Context::kGpuLaunch:
      return ContextOf(kind, found[kCorrelationId].Integer(), 0);
    case Context::kTpuLaunch:
      return TpuLaunchContext(found, device);
    case Context::kTpuQueue:
      return ContextOf(kind, found[kRequestId].Integer(), found[kQueueAddress].Integer());
    case Context::kExecutor:
      return ContextOf(kind, found[kStepId].Integer(), found[kIteration].Integer());
    default:
      return std::nullopt;
  }
}

std::optional<int64_t> TpuOrdinal(const Plane& plane) {
  if (plane.kind != Plane::Kind::kTpu) return std::nullopt;
  const std::string_view digits = std::string_view(plane.name).substr(plane.name.rfind(':') + 1);
  int64_t ordinal = -1;
  std::from_chars(digits.begin(), digits.end(), ordinal);
  return ordinal;
}

}  // namespace

ContextReader::ContextReader(const Trace& trace, uint32_t plane) : trace_(trace), plane_(plane) {
  conventions_.reserve(trace.planes[plane].types.size());
  for (const EventType& type : trace.planes[plane].types) {
    conventions_.push_back(ConventionOf(trace.planes[plane], type));
  }
}

absl::StatusOr<TrackMarks> ContextReader::Read(uint32_t track_index, uint32_t first_node) const {
  const Plane& plane = trace_.planes[plane_];
  const Track& track = plane.tracks[track_index];
  const int64_t process = plane.FindArgument("process_id").Integer().value_or(0);
  const std::optional<int64_t> device = TpuOrdinal(plane);

  TrackMarks marks{.is_async = std::vector<bool>(track.size())};
  FP_RETURN_IF_ERROR(
      trace_.VisitEvents(plane_, track_index, kWanted, [&](size_t event, Arguments found) {
        const auto add = [&](const std::optional<Context>& context, bool is_consumer) {
          if (!context) return;
          marks.ends.push_back({*context, is_consumer, static_cast<uint32_t>(first_node + event)});
        };
        add(ExplicitContext(found[kProducerType], found[kProducerId], process), false);
        add(ExplicitContext(found[kConsumerType], found[kConsumerId],
                            found[kConsumerProcess].Integer().value_or(process)),
            true);
        const Convention convention = conventions_[track.type[event]];
        add(ConventionalContext(convention.kind, found, device), convention.is_consumer);
        marks.is_async[event] = found[kAsync].Integer().value_or(0) != 0;
      }));
  return marks;
}

}  // namespace fleetprof
