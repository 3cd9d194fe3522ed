#include "import/xla/ops/recorded_use.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "base/parallel.h"
#include "import/xla/ops/device_models.h"
#include "import/xla/ops/kernels.h"
#include "import/xla/ops/tpu_facts.h"
#include "model/tracks.h"

namespace fleetprof {
namespace {

using Arguments = std::span<const ArgumentView>;

// What one track adds.
struct TrackUse {
  absl::flat_hash_map<OpId, OpTotals> ops;
  std::optional<Interval> extent;  // On a TPU's own clock, unless steps were asked for.
  // For the duty cycle, on the timeline's clock.
  std::optional<Interval> placed;
  double active = 0;
  std::vector<uint32_t> eager_launches;  // Their correlation ids.
};

// Negative if the argument is no time.
Picos TimeOf(const ArgumentView& argument) {
  const auto* plain = std::get_if<uint64_t>(&argument.value());
  const Picos time =
      plain != nullptr ? static_cast<Picos>(*plain) : argument.Integer().value_or(-1);
  return time <= kMaxPicos ? time : -1;
}

// The core only waits in these.
bool IsWaiting(std::string_view category) {
  return category == "infeed" || category == "outfeed" || category == "async-done" ||
         category == "megacore fusion" || category.starts_with("host send") ||
         category.starts_with("host recv");
}

class UseReader {
 public:
  UseReader(const HostSlice& host, std::span<const OpFacts> facts, const LabelledTrack& labelled)
      : host_(host),
        facts_(facts),
        labelled_(labelled),
        track_(*labelled.track),
        window_(host.WindowOf(labelled.plane_index)) {}

  absl::StatusOr<TrackUse> ReadCore() && {
    const bool runs_ops = track_.role == TrackRole::kOps || track_.role == TrackRole::kOffloadedOps;
    const bool holds_steps = track_.role == TrackRole::kSteps && labelled_.plane->IsAccelerator();
    if (runs_ops || track_.role == TrackRole::kPrograms || track_.name == "Sparse Core Modules")
      AddDuty(runs_ops);
    if (runs_ops || holds_steps) AddExtent();
    if (runs_ops) FP_RETURN_IF_ERROR(AddCoreOps());
    return std::move(use_);
  }

  absl::StatusOr<TrackUse> ReadStream(const absl::flat_hash_set<uint32_t>& eager_launches) && {
    enum { kIsEager, kFlops, kBytes, kJoules };
    constexpr std::string_view kWanted[] = {"is_eager", "flops", "bytes_accessed", "vdd_energy_j"};
    std::vector<std::optional<std::optional<bool>>> tensor_cores(labelled_.labels.size());
    const auto add_time = [&](uint32_t type, Picos duration) {
      const OpId op = labelled_.labels[type].op;
      auto& uses = tensor_cores[type];
      if (!uses) uses.emplace(UsesTensorCores(labelled_.plane->types[type].long_name, facts_[op]));
      if (*uses != false)
        (*uses ? use_.ops[op].on_tensor_cores : use_.ops[op].maybe_on_tensor_cores) +=
            static_cast<double>(duration);
    };
    FP_RETURN_IF_ERROR(Visit(kWanted, [&](size_t event, Arguments found) {
      if (!window_.Holds(track_.start[event])) return;
      const OpId op = labelled_.LabelOf(event).op;
      add_time(track_.type[event], track_.duration[event]);
      if (found[kIsEager].Integer() > 0 ||
          (labelled_.TypeOf(event).has_correlation_id &&
           eager_launches.contains(track_.correlation_id[event]))) {
        use_.ops[op].eager += static_cast<double>(track_.duration[event]);
      }
      if (found[kJoules].has_value()) AddKnown(use_.ops[op].joules, found[kJoules].Number());
      // A kernel that the HLO cannot cost may state its own.
      if (const OpWork& known = facts_[op].work; !known.flops && found[kFlops].has_value()) {
        use_.ops[op].work.Add(
            RecordedWork(found[kFlops], {}, known.bytes ? ArgumentView() : found[kBytes]));
      }
    }));
    for (size_t i = 0; !host_.steps && i < track_.aggregated.size(); ++i)
      add_time(track_.aggregated[i].type, track_.aggregated[i].duration);
    return std::move(use_);
  }

  // TensorFlow runs an op eagerly when Python asks for that one, and not for a function.
  absl::StatusOr<TrackUse> ReadThread() && {
    if (!host_.trace.details->MayHave(labelled_.plane_index, "is_eager") &&
        !host_.trace.details->MayHave(labelled_.plane_index, "is_func"))
      return std::move(use_);
    SpillVector<char> is_eager(track_.size());
    constexpr std::string_view kWanted[] = {"is_eager"};
    if (host_.trace.details->TrackMayHave(labelled_.plane_index, labelled_.track_index, kWanted))
      FP_RETURN_IF_ERROR(Visit(
          kWanted,
          [&](size_t event, Arguments found) {
            is_eager[event] = found[0].has_value() && found[0].Integer() > 0;
          },
          Details::Visits::kAtOnce));
    Picos eager_until = -kMaxPicos;
    for (size_t i = 0; i < track_.size(); ++i) {
      const EventType& type = labelled_.TypeOf(i);
      const Label& label = labelled_.LabelOf(i);
      if (type.is_eager_call) eager_until = std::max(eager_until, track_.end(i));
      const bool in_call = track_.start[i] < eager_until;
      if (in_call && type.has_correlation_id)
        use_.eager_launches.push_back(track_.correlation_id[i]);
      if (label.op == kNoOp || facts_[label.op].key.place != Op::Place::kHost ||
          !(in_call || is_eager[i]))
        continue;
      if (host_.WindowOf(labelled_.plane_index, label).Holds(track_.start[i]))
        use_.ops[label.op].eager += static_cast<double>(track_.duration[i]);
    }
    return std::move(use_);
  }

 private:
  absl::Status Visit(std::span<const std::string_view> names, const Details::Visitor& visit,
                     Details::Visits visits = Details::Visits::kInOrder) const {
    return host_.trace.VisitEvents(labelled_.plane_index, labelled_.track_index, names, visit,
                                   visits);
  }

  void AddDuty(bool runs_ops) {
    std::vector<char> works(labelled_.labels.size());
    for (size_t i = 0; runs_ops && i < works.size(); ++i)
      works[i] = !IsWaiting(facts_[labelled_.labels[i].op].category);
    // In locals, since a store to a member would make the loop load all else again.
    Picos active_until = -kMaxPicos;
    Picos active = 0;
    Interval placed{kAllTime.end, kAllTime.begin};
    const auto add = [&](size_t event, Interval part) {
      placed = Hull(placed, part);
      if (works[track_.type[event]] == 0 || part.end <= active_until) return;
      active += part.end - std::max(part.begin, active_until);
      active_until = part.end;
    };
    for (size_t i = 0; i < track_.size(); ++i) {
      if (host_.steps) {
        window_.Clip(labelled_.SpanOf(i), [&](size_t, Interval part) { add(i, part); });
      } else {
        add(i, labelled_.SpanOf(i));
      }
    }
    if (placed.length() >= 0) use_.placed = placed;
    use_.active = static_cast<double>(active);
  }

  void AddExtent() {
    const auto add = [&](Interval span) {
      window_.Clip(span, [&](size_t, Interval part) { Extend(use_.extent, part); });
    };
    // Steps are on the timeline's clock, so a range of them is measured on that.
    if (track_.own_extent && !host_.steps)
      return add({track_.own_extent->first, track_.own_extent->second});
    for (size_t i = 0; i < track_.size(); ++i) add(labelled_.SpanOf(i));
  }

  absl::Status AddCoreOps() {
    enum { kStall, kJoules, kFlops, kModelFlops, kBytes };
    static constexpr std::string_view kWanted[] = {"dma_stall_duration_ps", "vdd_energy_j", "flops",
                                                   "model_flops", "bytes_accessed"};
    if (!host_.trace.details->TrackMayHave(labelled_.plane_index, labelled_.track_index, kWanted))
      return absl::OkStatus();
    const auto add = [&](uint32_t type, Arguments found) {
      const OpId op = labelled_.labels[type].op;
      if (found[kStall].has_value() && TimeOf(found[kStall]) >= 0)
        AddKnown(use_.ops[op].dma_stall, TimeOf(found[kStall]));
      if (found[kJoules].has_value()) AddKnown(use_.ops[op].joules, found[kJoules].Number());
      // A kernel's cost may depend on its input.
      if ((found[kFlops].has_value() || found[kBytes].has_value()) &&
          facts_[op].category == "custom-call") {
        const bool adds_to_zeros = facts_[op].has_no_estimate && !found[kBytes].has_value();
        use_.ops[op].work.Add(
            RecordedWork(found[kFlops], found[kModelFlops],
                         adds_to_zeros ? ArgumentView(int64_t{0}) : found[kBytes]));
      }
    };
    FP_RETURN_IF_ERROR(Visit(kWanted, [&](size_t event, Arguments found) {
      if (window_.Holds(track_.start[event])) add(track_.type[event], found);
    }));
    if (host_.steps) return absl::OkStatus();
    return host_.trace.VisitAggregated(
        labelled_.plane_index, labelled_.track_index, kWanted,
        [&](size_t i, Arguments found) { add(track_.aggregated[i].type, found); });
  }

  const HostSlice& host_;
  const std::span<const OpFacts> facts_;
  const LabelledTrack& labelled_;
  const Track& track_;
  const Windows& window_;
  TrackUse use_;
};

bool IsCore(const Plane& plane) {
  return plane.kind == Plane::Kind::kTpu || plane.FindTrack(TrackRole::kOffloadedOps) != nullptr;
}

DeviceUse DeviceOf(const HostSlice& host, size_t index, const TrackUse& use) {
  const Plane& plane = host.trace.planes[index];
  DeviceUse device{.name = plane.name,
                   .model = ModelOf(plane),
                   .is_sparse_core = plane.kind == Plane::Kind::kOther};
  const Windows& window = host.WindowOf(index);
  if (use.extent) device.span = static_cast<double>(window.Overlap(*use.extent));
  if (use.placed && window.Overlap(*use.placed) > 0)
    device.duty_cycle = use.active / static_cast<double>(window.Overlap(*use.placed));
  for (const Plane& other : host.trace.planes) {
    if (other.kind != Plane::Kind::kHost) continue;
    if (const auto mxu = other.FindArgument("matrix_unit_utilization_percent").Number())
      device.mxu_utilization = *mxu / 100;
    if (const auto hbm = other.FindArgument("hbm_utilization_percent").Number())
      device.hbm_utilization = *hbm / 100;
  }
  return device;
}

}  // namespace

bool RecordsWork(const HostModel& model, std::span<const OpFacts> facts) {
  const auto may_state_it = [&](const Label& label) {
    return label.is_op && label.activity == Activity::kCompute &&
           (facts[label.op].category == "custom-call" || !facts[label.op].work.flops);
  };
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    if (!labelled.plane->IsAccelerator() ||
        !model.trace.details->MayHave(labelled.plane_index, "flops") ||
        !labelled.HasLabel(may_state_it))
      continue;
    // All of an op's events state their work, or none does.
    const std::unique_ptr<ArgumentReader> reader = model.trace.details->NewArgumentReader();
    std::vector<bool> is_seen(labelled.labels.size());
    bool states_it = false;
    ForEachWith(labelled, may_state_it, [&](size_t event) {
      if (states_it || is_seen[labelled.track->type[event]]) return;
      is_seen[labelled.track->type[event]] = true;
      const auto arguments = reader->Read(labelled.plane_index, labelled.track_index,
                                          labelled.track->StoredIndex(event));
      // A TPU's types state it too, and come first.
      states_it =
          arguments.ok() && std::ranges::count(*arguments, "flops", &ArgumentReader::Entry::name) >
                                (labelled.is_stream() ? 0 : 1);
    });
    if (states_it) return true;
  }
  return false;
}

absl::StatusOr<RecordedUse> ReadRecordedUse(const HostSlice& host, std::span<const OpFacts> facts) {
  const std::vector<LabelledTrack> tracks = LabelledTracks(host.model);
  std::vector<TrackUse> uses(tracks.size());
  FP_RETURN_IF_ERROR(ParallelForUntilError(tracks.size(), [&](size_t t) -> absl::Status {
    if (tracks[t].plane->kind == Plane::Kind::kHost) {
      FP_ASSIGN_OR_RETURN(uses[t], UseReader(host, facts, tracks[t]).ReadThread());
    } else if (IsCore(*tracks[t].plane)) {
      FP_ASSIGN_OR_RETURN(uses[t], UseReader(host, facts, tracks[t]).ReadCore());
    }
    return absl::OkStatus();
  }));
  absl::flat_hash_set<uint32_t> eager_launches;
  size_t launches = 0;
  for (const TrackUse& use : uses) launches += use.eager_launches.size();
  eager_launches.reserve(launches);
  for (const TrackUse& use : uses)
    eager_launches.insert(use.eager_launches.begin(), use.eager_launches.end());
  FP_RETURN_IF_ERROR(ParallelForUntilError(tracks.size(), [&](size_t t) -> absl::Status {
    if (!tracks[t].is_stream()) return absl::OkStatus();
    FP_ASSIGN_OR_RETURN(uses[t], UseReader(host, facts, tracks[t]).ReadStream(eager_launches));
    return absl::OkStatus();
  }));

  RecordedUse recorded;
  std::vector<TrackUse> by_plane(host.trace.planes.size());
  for (size_t t = 0; t < tracks.size(); ++t) {
    for (const auto& [op, totals] : uses[t].ops)
      recorded.ops[{tracks[t].plane_index, op}].Add(totals);
    TrackUse& sum = by_plane[tracks[t].plane_index];
    if (uses[t].extent) Extend(sum.extent, *uses[t].extent);
    if (uses[t].placed) Extend(sum.placed, *uses[t].placed);
    sum.active += uses[t].active;
  }
  for (size_t p = 0; p < by_plane.size(); ++p) {
    const Plane& plane = host.trace.planes[p];
    if (plane.IsAccelerator() || IsCore(plane))
      recorded.devices[p] = DeviceOf(host, p, by_plane[p]);
  }
  return recorded;
}

}  // namespace fleetprof
