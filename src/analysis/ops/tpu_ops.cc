#include <algorithm>
#include <map>

#include "analysis/ops/plane_ops.h"
#include "analysis/ops/rates.h"
#include "analysis/ops/tpu_facts.h"
#include "analysis/tables/definition.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// Ties a SparseCore's module to the TensorCore op that started it: a number, and perhaps a core.
using OffloadId = std::pair<int64_t, std::optional<int64_t>>;
using Offloads = std::map<OffloadId, OpKey>;

enum { kOffset, kDuration, kCore, kStart, kStall, kJoules, kFlops, kModelFlops, kBytes, kSelf };
constexpr std::string_view kArguments[] = {
    "device_offset_ps",      "device_duration_ps", "offload_core_id", "tc_offload_start_id",
    "dma_stall_duration_ps", "vdd_energy_j",       "flops",           "model_flops",
    "bytes_accessed",        "self_duration_ps"};

std::optional<Picos> Time(const ArgumentView& argument) {
  const std::optional<int64_t> time = argument.Integer();
  return time >= 0 && time <= kMaxPicos ? time : std::nullopt;
}

std::optional<OffloadId> OffloadOf(std::span<const ArgumentView> found) {
  if (!found[kStart].has_value()) return std::nullopt;
  return OffloadId(found[kStart].Integer().value_or(0), found[kCore].Integer());
}

// The core only waits in these.
bool IsWaiting(std::string_view category) {
  return category == "infeed" || category == "outfeed" || category == "async-done" ||
         category == "megacore fusion" || category.starts_with("host send") ||
         category.starts_with("host recv");
}

// The op that starts a transfer returns at once. So does the one that ends it, unless it must wait.
bool IsHidden(const Op& op) {
  const auto is_half = [&](std::string_view half) {
    return op.facts.category.ends_with(half) || GuessOpcode(op.facts.key.name).ends_with(half);
  };
  return is_half("-start") ||
         (is_half("-done") && Rates(op.totals).gb_per_s > op.totals.peaks.gb_per_s[kHbm]);
}

// What an occurrence records beyond its time.
void AddArguments(std::span<const ArgumentView> found, Op& op) {
  if (found[kStall].has_value()) AddKnown(op.totals.dma_stall, Time(found[kStall]));
  if (found[kJoules].has_value()) AddKnown(op.totals.joules, found[kJoules].Number());
  // A kernel's cost may depend on its input.
  if ((found[kFlops].has_value() || found[kBytes].has_value()) &&
      op.facts.category == "custom-call") {
    op.totals.work.Add(RecordedWork(found[kFlops], found[kModelFlops], found[kBytes]));
  }
}

// Measures one TensorCore or SparseCore.
class CoreMeter {
 public:
  CoreMeter(const HostTrace& host, size_t plane, PlaneOps& out)
      : host_(host), plane_index_(plane), plane_(host.trace.planes[plane]), out_(out) {}

  absl::Status MeasureTensorCore(Offloads& offloads) {
    FP_RETURN_IF_ERROR(ReadFacts("XLA Ops"));
    std::vector<size_t> op_of_type(facts_.size(), kNoOp);
    const auto op_of = [&](uint32_t type) {
      if (op_of_type[type] == kNoOp) op_of_type[type] = out_.Add(facts_[type]);
      return op_of_type[type];
    };
    for (const size_t track : TracksCalled("XLA Ops")) {
      const Column<uint32_t>& types = plane_.tracks[track].type;
      FP_RETURN_IF_ERROR(AddOps(track, [&](size_t event, std::optional<OffloadId> id) {
        if (id) offloads.try_emplace(*id, facts_[types[event]].key);
        return op_of(types[event]);
      }));
      if (!host_.steps) FP_RETURN_IF_ERROR(AddAggregated(track, op_of));
    }
    for (const size_t track : TracksCalled("Steps")) {
      FP_ASSIGN_OR_RETURN(const std::vector<Interval> steps, DeviceSpans(track, [](auto...) {}));
      Extend(track, steps);
    }

    out_.AddDevice({plane_.name, ModelOf(plane_), extent_.length(), busy_,
                    DutyCycle("XLA Ops", "XLA Modules")});
    for (Op& op : out_.ops) op.totals.is_hidden = IsHidden(op);
    return absl::OkStatus();
  }

  absl::Status MeasureSparseCore(const Offloads& offloads) {
    FP_RETURN_IF_ERROR(ReadFacts("Sparse Core Ops"));
    FP_ASSIGN_OR_RETURN(const Modules modules, ReadModules(offloads));
    std::map<std::pair<uint32_t, const OpKey*>, size_t> ops;
    const auto op_of = [&](uint32_t type, const OpKey* parent = nullptr) {
      const auto [found, is_new] = ops.try_emplace({type, parent}, out_.ops.size());
      if (is_new) out_.Add(ChildFacts(type, parent));
      return found->second;
    };
    for (const size_t index : TracksCalled("Sparse Core Ops")) {
      const Track& track = plane_.tracks[index];
      FP_RETURN_IF_ERROR(AddOps(index, [&](size_t event, std::optional<OffloadId>) {
        auto module = modules.upper_bound(track.start[event]);
        const bool is_inside =
            module != modules.begin() && track.start[event] <= (--module)->second.first;
        return op_of(track.type[event], is_inside ? module->second.second : nullptr);
      }));
      if (!host_.steps) FP_RETURN_IF_ERROR(AddAggregated(index, op_of));
    }
    out_.AddDevice({plane_.name, ModelOf(plane_), extent_.length(), busy_,
                    DutyCycle("Sparse Core Ops", "Sparse Core Modules"), /*is_sparse_core=*/true});
    return absl::OkStatus();
  }

 private:
  // By its start, a module's end and the op that started it.
  using Modules = std::map<Picos, std::pair<Picos, const OpKey*>>;

  std::vector<size_t> TracksCalled(std::string_view name) const {
    std::vector<size_t> tracks;
    for (size_t t = 0; t < plane_.tracks.size(); ++t) {
      if (plane_.tracks[t].name == name) tracks.push_back(t);
    }
    return tracks;
  }

  absl::Status ReadFacts(std::string_view line) {
    std::vector<bool> used(plane_.types.size());
    for (const size_t track : TracksCalled(line)) {
      for (const uint32_t type : plane_.tracks[track].type) used[type] = true;
      for (const AggregatedEvent& event : plane_.tracks[track].aggregated) used[event.type] = true;
    }
    FP_ASSIGN_OR_RETURN(facts_, ReadTpuFacts(host_.trace, plane_index_, used));
    return absl::OkStatus();
  }

  OpFacts ChildFacts(uint32_t type, const OpKey* parent) const {
    OpFacts facts = facts_[type];
    facts.key.place = OpKey::Place::kSparseCore;
    if (parent == nullptr) return facts;
    facts.key.owner = parent->name;
    facts.key.program = parent->program;
    facts.key.program_id = parent->program_id;
    return facts;
  }

  absl::StatusOr<Modules> ReadModules(const Offloads& offloads) const {
    Modules modules;
    for (const size_t index : TracksCalled("Sparse Core Modules")) {
      const Track& track = plane_.tracks[index];
      FP_RETURN_IF_ERROR(host_.trace.VisitEvents(
          plane_index_, index, kArguments, [&](size_t event, std::span<const ArgumentView> found) {
            const std::optional<OffloadId> id = OffloadOf(found);
            const auto parent = id ? offloads.lower_bound(*id) : offloads.end();
            if (parent == offloads.end() || parent->first.first != id->first) return;
            modules[track.start[event]] = {track.end(event), &parent->second};
          }));
    }
    return modules;
  }

  // Each event's span by the core's own clock, which is finer than its place on the timeline.
  template <typename Visit>
  absl::StatusOr<std::vector<Interval>> DeviceSpans(size_t index, const Visit& visit) const {
    const Track& track = plane_.tracks[index];
    std::vector<Interval> spans(track.size());
    for (size_t i = 0; i < track.size(); ++i) spans[i] = {track.start[i], track.end(i)};
    FP_RETURN_IF_ERROR(host_.trace.VisitEvents(
        plane_index_, index, kArguments, [&](size_t event, std::span<const ArgumentView> found) {
          const std::optional<Picos> offset = Time(found[kOffset]);
          const std::optional<Picos> duration = Time(found[kDuration]);
          if (offset && duration) spans[event] = {*offset, *offset + *duration};
          visit(event, found);
        }));
    return spans;
  }

  // Steps are on the timeline's clock, so a range of them is measured on that.
  void Extend(size_t index, const std::vector<Interval>& spans) {
    const Track& track = plane_.tracks[index];
    const Interval window = host_.WindowOf(plane_index_, index);
    for (size_t i = 0; i < track.size(); ++i) {
      extent_.Add(host_.steps ? Interval{track.start[i], track.end(i)} : spans[i], window);
    }
  }

  template <typename OpOf>
  absl::Status AddOps(size_t index, const OpOf& op_of) {
    const Track& track = plane_.tracks[index];
    const Interval window = host_.WindowOf(plane_index_, index);
    const auto visit = [&](size_t event, std::span<const ArgumentView> found) {
      const size_t op = op_of(event, OffloadOf(found));
      if (window.Holds(track.start[event])) AddArguments(found, out_.ops[op]);
    };
    FP_ASSIGN_OR_RETURN(const std::vector<Interval> spans, DeviceSpans(index, visit));
    Nesting nesting(out_.ops);
    for (size_t i = 0; i < track.size(); ++i) {
      nesting.Enter(window.Holds(track.start[i]) ? op_of(i, std::nullopt) : kNoOp, spans[i]);
    }
    busy_ += nesting.self();
    Extend(index, spans);
    return absl::OkStatus();
  }

  template <typename OpOf>
  absl::Status AddAggregated(size_t index, const OpOf& op_of) {
    const std::vector<AggregatedEvent>& events = plane_.tracks[index].aggregated;
    if (events.empty()) return absl::OkStatus();
    std::vector<std::optional<Picos>> stated_self(events.size());
    FP_RETURN_IF_ERROR(host_.trace.VisitAggregated(
        plane_index_, index, kArguments, [&](size_t event, std::span<const ArgumentView> found) {
          stated_self[event] = Time(found[kSelf]);
          const size_t op = op_of(events[event].type);
          AddArguments(found, out_.ops[op]);
        }));
    for (size_t i = 0; i < events.size(); ++i) {
      const size_t op = op_of(events[i].type);
      const auto self = static_cast<double>(stated_self[i].value_or(events[i].duration));
      out_.ops[op].totals.Add({.count = std::max<uint64_t>(events[i].occurrences, 1),
                               .total = static_cast<double>(events[i].duration),
                               .self = self});
      busy_ += self;
    }
    return absl::OkStatus();
  }

  std::optional<double> DutyCycle(std::string_view ops_line, std::string_view modules_line) const {
    std::vector<char> works;
    works.reserve(facts_.size());
    for (const OpFacts& facts : facts_) works.push_back(!IsWaiting(facts.category));
    Hull extent;
    double active = 0;
    Picos active_until = -kMaxPicos;
    for (size_t t = 0; t < plane_.tracks.size(); ++t) {
      const Track& track = plane_.tracks[t];
      const bool has_ops = track.name == ops_line;
      if (!has_ops && track.name != modules_line) continue;
      const Interval window = host_.WindowOf(plane_index_, t);
      for (size_t i = 0; i < track.size(); ++i) {
        const Interval span = extent.Add({track.start[i], track.end(i)}, window);
        if (!has_ops || !works[track.type[i]] || span.length() == 0) continue;
        if (span.end <= active_until) continue;
        active += static_cast<double>(span.end - std::max(span.begin, active_until));
        active_until = span.end;
      }
    }
    return extent.length() > 0 ? std::optional(active / extent.length()) : std::nullopt;
  }

  const HostTrace& host_;
  const size_t plane_index_;
  const Plane& plane_;
  PlaneOps& out_;
  std::vector<OpFacts> facts_;  // By type.
  Hull extent_;
  double busy_ = 0;
};

}  // namespace

absl::Status MeasureTpus(const HostTrace& host, std::vector<PlaneOps>& planes) {
  std::vector<Offloads> offloads(planes.size());
  FP_RETURN_IF_ERROR(ParallelForUntilError(planes.size(), [&](size_t p) {
    if (host.trace.planes[p].kind != Plane::Kind::kTpu) return absl::OkStatus();
    return CoreMeter(host, p, planes[p]).MeasureTensorCore(offloads[p]);
  }));
  Offloads all;
  for (Offloads& each : offloads) all.merge(each);
  return ParallelForUntilError(planes.size(), [&](size_t p) {
    const Plane& plane = host.trace.planes[p];
    if (plane.kind != Plane::Kind::kOther || plane.FindTrack("Sparse Core Ops") == nullptr) {
      return absl::OkStatus();
    }
    return CoreMeter(host, p, planes[p]).MeasureSparseCore(all);
  });
}

}  // namespace fleetprof
