#include "import/xla/serving/work.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "import/xla/activities.h"
#include "import/xla/serving/roots.h"

namespace fleetprof {
namespace {

enum class Role : uint8_t {
  kNone,
  kCompute,
  kToHost,
  kToDevice,
  kGpuLaunch,
  kExecute,
  kEnqueue,
  kComplete,
  kTransferBegins,
  kToHostEnds,
  kToDeviceEnds,
  // These have arguments to read.
  kSchedule,
  kMerge,
  kRoot,
};

bool HasArguments(Role role) { return role >= Role::kSchedule; }

Role RoleOfHostName(std::string_view name) {
  static const auto* const roles = new std::map<std::string_view, Role>{
      {"ReadHbm", Role::kToHost},
      {"TransferD2HRequest", Role::kToHost},
      {"WriteHbm", Role::kToDevice},
      {"TransferH2DRequest", Role::kToDevice},
      {"TransferPreprocessedH2DRequest", Role::kToDevice},
      {"tpu::System::Execute", Role::kExecute},
      {"TPUPartitionedCallOp-ExecuteLocal", Role::kExecute},
      {"TPUPartitionedCallOp-ExecuteRemote", Role::kExecute},
      {"TPUPartitionedCallOp-InitializeVarOnTPU", Role::kExecute},
      {"DoEnqueueProgram", Role::kEnqueue},
      {"DoEnqueueContinuationProgram", Role::kEnqueue},
      {"CompleteCallbacks", Role::kComplete},
      {"tpu::System::TransferToDevice=>IssueEvent", Role::kTransferBegins},
      {"tpu::System::TransferFromDevice=>IssueEvent", Role::kTransferBegins},
      {"tpu::System::TransferToDevice=>IssueEvent=>Done", Role::kToDeviceEnds},
      {"tpu::System::TransferFromDevice=>IssueEvent=>Done", Role::kToHostEnds},
      {"ScheduleWithSplit", Role::kSchedule},
      {"ScheduleWithoutSplit", Role::kSchedule},
      {"ScheduleWithEagerSplit", Role::kSchedule},
      {"ASBSQueue::Schedule", Role::kSchedule},
      {"ConcatInputTensors", Role::kMerge},
      {"MergeInputTensors", Role::kMerge},
      {"BrainSessionRun", Role::kMerge},
      {"OrbaxServing::ConcatInputBuffers", Role::kMerge}};
  const auto found = roles->find(name);
  return found == roles->end() ? Role::kNone : found->second;
}

Role RoleOf(const Plane& plane, const EventType& type, const Label& label) {
  if (plane.kind == Plane::Kind::kTpu) return Role::kCompute;
  if (plane.kind == Plane::Kind::kGpu) {
    const Direction direction = DirectionOfGpuEvent(type.name);
    if (direction == Direction::kToDevice) return Role::kToDevice;
    return direction == Direction::kToHost ? Role::kToHost : Role::kCompute;
  }
  if (IsRequestOrBatch(type)) return Role::kRoot;
  if (type.has_correlation_id) return Role::kGpuLaunch;
  return label.is_op ? Role::kCompute : RoleOfHostName(type.long_name);
}

void KeepFirst(std::optional<Picos>& kept, Picos time) {
  kept = std::min(kept.value_or(time), time);
}
void KeepLast(std::optional<Picos>& kept, Picos time) {
  kept = std::max(kept.value_or(time), time);
}

class Gatherer {
 public:
  Gatherer(const Trace& trace, const Links& links, Owners& owners, size_t root_count)
      : trace_(trace), links_(links), owners_(owners), works_(root_count) {}

  absl::Status AddTrack(uint32_t plane, uint32_t track_index, std::span<const Role> roles) {
    const Track& track = trace_.planes[plane].tracks[track_index];
    bool has_arguments = false;
    for (EventRef ref{plane, track_index, 0}; ref.event < track.size(); ++ref.event) {
      const std::optional<uint32_t> owner = owners_.Of(ref);
      if (!owner) continue;
      const Role role = roles[track.type[ref.event]];
      Add(ref, role, works_[*owner]);
      has_arguments = has_arguments || HasArguments(role);
    }
    return has_arguments ? ReadArguments(plane, track_index, roles) : absl::OkStatus();
  }

  SpillVector<Work> Finish() && {
    for (const auto& [cause, transfer] : transfers_) {
      if (transfer.begin && transfer.end > transfer.begin) {
        transfer.work->spans.push_back({{*transfer.begin, *transfer.end}, transfer.phase});
      }
    }
    for (Work& work : works_) {
      if (work.executed && work.enqueued) {
        work.spans.push_back({{*work.executed, *work.enqueued}, Phase::kRuntime});
      }
      std::ranges::sort(work.spans, {}, [](const PhaseSpan& each) { return each.span.begin; });
    }
    return std::move(works_);
  }

 private:
  // A TPU's transfer shows as two events with one cause.
  struct Transfer {
    Work* work = nullptr;
    Phase phase = Phase::kToDevice;
    std::optional<Picos> begin;
    std::optional<Picos> end;
  };

  void Add(EventRef ref, Role role, Work& work) {
    const Interval span = SpanOf(trace_, ref);
    work.last_end = std::max(work.last_end, span.end);
    switch (role) {
      case Role::kCompute:
        if (trace_.planes[ref.plane].kind == Plane::Kind::kHost)
          KeepFirst(work.executed, span.begin);
        KeepLast(work.computed, span.end);
        return work.spans.push_back({span, Phase::kCompute});
      case Role::kToHost:
        return work.spans.push_back({span, Phase::kToHost});
      case Role::kToDevice:
        return work.spans.push_back({span, Phase::kToDevice});
      case Role::kGpuLaunch:
        // Calls that only wait for the device have a correlation id too.
        if (links_.Effects(ref).empty()) return;
        KeepFirst(work.executed, span.begin);
        return work.spans.push_back({span, Phase::kRuntime});
      case Role::kExecute:
        return KeepFirst(work.executed, span.begin);
      case Role::kEnqueue:
        return KeepFirst(work.enqueued, span.begin);
      case Role::kComplete:
        return KeepLast(work.completed, span.begin);
      case Role::kSchedule:
        return KeepFirst(work.scheduled, span.begin);
      case Role::kMerge:
        return KeepFirst(work.merged, span.begin);
      case Role::kTransferBegins:
      case Role::kToHostEnds:
      case Role::kToDeviceEnds:
        return AddTransferEvent(ref, role, work);
      default:
        return;
    }
  }

  void AddTransferEvent(EventRef ref, Role role, Work& work) {
    const std::vector<EventRef> causes = links_.Causes(ref);
    if (causes.empty()) return;
    Transfer& transfer = transfers_[causes.front()];
    transfer.work = &work;
    if (role == Role::kTransferBegins) return KeepFirst(transfer.begin, SpanOf(trace_, ref).begin);
    KeepLast(transfer.end, SpanOf(trace_, ref).end);
    transfer.phase = role == Role::kToHostEnds ? Phase::kToHost : Phase::kToDevice;
  }

  absl::Status ReadArguments(uint32_t plane, uint32_t track_index, std::span<const Role> roles) {
    enum { kModel, kBeforePadding, kTaskSize, kAfterPadding, kPadding };
    constexpr std::string_view kWanted[] = {"model_id", "batch_size_before_padding",
                                            "batching_input_task_size", "batch_size_after_padding",
                                            "padding_amount"};
    const Track& track = trace_.planes[plane].tracks[track_index];
    return trace_.VisitEvents(
        plane, track_index, kWanted, [&](size_t event, std::span<const ArgumentView> found) {
          const Role role = roles[track.type[event]];
          if (!HasArguments(role)) return;
          const auto owner = owners_.Of({plane, track_index, static_cast<uint32_t>(event)});
          if (!owner) return;
          Work& work = works_[*owner];
          if (role == Role::kSchedule) work.size = found[kTaskSize].Integer();
          if (role == Role::kMerge) {
            work.size = found[kAfterPadding].Integer();
            work.padding = found[kPadding].Integer();
          }
          if (found[kBeforePadding].has_value()) {
            work.size_before_padding = found[kBeforePadding].Integer();
          }
          if (found[kModel].has_value()) {
            // Of several, the choice must not depend on their order.
            work.model = std::max(work.model, ToString(Argument::CopyOf({}, found[kModel]).value));
          }
        });
  }

  const Trace& trace_;
  const Links& links_;
  Owners& owners_;
  SpillVector<Work> works_;
  std::map<EventRef, Transfer> transfers_;
};

}  // namespace

absl::StatusOr<SpillVector<Work>> GatherWork(const HostModel& model, const Links& links,
                                             Owners& owners, size_t root_count) {
  const Trace& trace = model.trace;
  Gatherer gatherer(trace, links, owners, root_count);
  for (uint32_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    if (plane.tracks.empty()) continue;
    std::vector<Role> roles;
    roles.reserve(plane.types.size());
    for (size_t type = 0; type < plane.types.size(); ++type) {
      roles.push_back(RoleOf(plane, plane.types[type], model.labels[p].usual[type]));
    }
    for (uint32_t t = 0; t < plane.tracks.size(); ++t) {
      if (links.Covers(p, t)) FP_RETURN_IF_ERROR(gatherer.AddTrack(p, t, roles));
    }
  }
  return std::move(gatherer).Finish();
}

}  // namespace fleetprof
