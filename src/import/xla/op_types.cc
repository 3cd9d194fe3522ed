#include "import/xla/op_types.h"

#include <map>

#include "import/xla/device_labels.h"
#include "import/xla/names.h"

namespace fleetprof {
namespace {

// A command buffer replays the kernels of many ops under its one name.
bool IsInCommandBuffer(const EventType& type) { return type.op.starts_with("command_buffer"); }

// XLA names a fusion's kernel after it: fusion_4, or on AMD fusion_4.kd, for fusion.4.
std::string FusionOfKernel(const EventType& type, const Instructions& instructions) {
  std::string name(type.name.substr(0, type.name.find('.')));
  const InstructionOutline* found = instructions.Find(type.program_id, name);
  if (const size_t last = name.rfind('_'); found == nullptr && last != std::string::npos) {
    name[last] = '.';
    found = instructions.Find(type.program_id, name);
  }
  return found != nullptr && found->opcode == "fusion" ? name : "";
}

void OpenCommandBuffers(Plane& plane, Instructions& instructions) {
  instructions.Read(plane, IsInCommandBuffer);
  for (EventType& type : plane.types) {
    if (!IsInCommandBuffer(type)) continue;
    type.op = plane.Keep(FusionOfKernel(type, instructions));
    type.is_replayed = true;
  }
}

// Older versions of TensorFlow record an eager op inside the call that runs it; newer ones only the
// call.
void SplitEagerCalls(Plane& plane) {
  if (std::ranges::none_of(plane.types, &EventType::is_eager_call)) return;
  enum Kind : uint8_t { kNeither, kCall, kOp };
  std::vector<Kind> kinds;
  for (const EventType& type : plane.types) {
    const bool is_op = type.is_input_stage ||
                       (!type.has_correlation_id && !ParseFrameworkOp(type.long_name).type.empty());
    kinds.push_back(is_op ? kOp : type.is_eager_call ? kCall : kNeither);
  }
  std::map<uint32_t, uint32_t> without_op;
  for (Track& track : plane.tracks) {
    if (!track.HasEvent([&](uint32_t type) { return kinds[type] == kCall; })) continue;
    std::optional<size_t> call;
    for (size_t i = 0; i < track.size(); ++i) {
      const Kind kind = kinds[track.type[i]];
      if (kind == kNeither) continue;
      if (call && track.start[i] < track.end(*call)) {
        const auto [bare, is_new] = without_op.try_emplace(track.type[*call], plane.types.size());
        if (is_new) plane.types.emplace_back(EventType(plane.types[bare->first])).scope = {};
        track.type[*call] = bare->second;
      }
      call = kind == kCall ? std::optional(i) : std::nullopt;
    }
    track.ListTypesUsed(plane.types.size());
  }
}

// Ties a SparseCore's module to the TensorCore op that started it: a number, and perhaps a core.
using OffloadId = std::pair<int64_t, std::optional<int64_t>>;
using Offloads = std::map<OffloadId, const EventType*>;

template <typename Visit>
absl::Status VisitOffloads(const Trace& trace, size_t plane, std::string_view line,
                           const Visit& visit) {
  constexpr std::string_view kNames[] = {"tc_offload_start_id", "offload_core_id"};
  const std::vector<Track>& tracks = trace.planes[plane].tracks;
  for (size_t t = 0; t < tracks.size() && trace.details->MayHave(plane, kNames[0]); ++t) {
    if (tracks[t].name != line) continue;
    FP_RETURN_IF_ERROR(
        trace.VisitEvents(plane, t, kNames, [&](size_t event, std::span<const ArgumentView> found) {
          if (found[0].has_value())
            visit(tracks[t], event, OffloadId{found[0].Integer().value_or(0), found[1].Integer()});
        }));
  }
  return absl::OkStatus();
}

absl::Status TieSparseCore(Trace& trace, size_t index, const Offloads& offloads) {
  // By its start, a module's end and the op that started it.
  std::map<Picos, std::pair<Picos, const EventType*>> modules;
  FP_RETURN_IF_ERROR(VisitOffloads(
      trace, index, "Sparse Core Modules", [&](const Track& track, size_t event, OffloadId id) {
        const auto parent = offloads.lower_bound(id);
        if (parent != offloads.end() && parent->first.first == id.first)
          modules[track.start[event]] = {track.end(event), parent->second};
      }));
  Plane& plane = trace.planes[index];
  std::map<std::pair<uint32_t, const EventType*>, uint32_t> children;
  for (Track& track : plane.tracks) {
    for (size_t i = 0; track.role == TrackRole::kOffloadedOps && i < track.size(); ++i) {
      auto module = modules.upper_bound(track.start[i]);
      if (module == modules.begin() || track.start[i] > (--module)->second.first) continue;
      const EventType& parent = *module->second.second;
      const auto [child, is_new] =
          children.try_emplace({track.type[i], &parent}, plane.types.size());
      if (is_new) {
        EventType& type = plane.types.emplace_back(EventType(plane.types[track.type[i]]));
        type.scope = InstructionName(parent);
        type.program = parent.program;
        type.program_id = parent.program_id;
      }
      track.type[i] = child->second;
    }
    track.ListTypesUsed(plane.types.size());
  }
  return absl::OkStatus();
}

absl::Status TieSparseCores(Trace& trace) {
  const auto is_sparse = [](const Plane& plane) {
    const Track* ops = plane.FindTrack(TrackRole::kOffloadedOps);
    return ops != nullptr && ops->size() > 0;
  };
  if (std::ranges::none_of(trace.planes, is_sparse)) return absl::OkStatus();
  Offloads offloads;
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    if (trace.planes[p].kind != Plane::Kind::kTpu) continue;
    FP_RETURN_IF_ERROR(
        VisitOffloads(trace, p, "XLA Ops", [&](const Track& track, size_t event, OffloadId id) {
          offloads.try_emplace(id, &trace.planes[p].types[track.type[event]]);
        }));
  }
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    if (is_sparse(trace.planes[p])) FP_RETURN_IF_ERROR(TieSparseCore(trace, p, offloads));
  }
  return absl::OkStatus();
}

// A total of many executions states its self time, since its children have no place in time either.
absl::Status ReadSelfOfTotals(Trace& trace) {
  constexpr std::string_view kSelf[] = {"self_duration_ps"};
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    std::vector<Track>& tracks = trace.planes[p].tracks;
    for (size_t t = 0; t < tracks.size() && trace.details->MayHave(p, kSelf[0]); ++t) {
      FP_RETURN_IF_ERROR(
          trace.VisitAggregated(p, t, kSelf, [&](size_t i, std::span<const ArgumentView> found) {
            const Picos self = found[0].Integer().value_or(-1);
            if (self >= 0 && self <= kMaxPicos) tracks[t].aggregated[i].self = self;
          }));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RefineOpTypes(Trace& trace, Instructions& instructions) {
  for (Plane& plane : trace.planes) {
    if (plane.kind == Plane::Kind::kGpu) OpenCommandBuffers(plane, instructions);
    if (plane.kind == Plane::Kind::kHost) SplitEagerCalls(plane);
  }
  FP_RETURN_IF_ERROR(TieSparseCores(trace));
  return ReadSelfOfTotals(trace);
}

}  // namespace fleetprof
