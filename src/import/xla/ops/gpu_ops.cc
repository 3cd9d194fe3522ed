#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>

#include "base/spill.h"
#include "import/xla/ops/describer.h"
#include "import/xla/ops/eager.h"
#include "import/xla/ops/names.h"
#include "import/xla/ops/plane_ops.h"
#include "import/xla/ops/tpu_facts.h"
#include "present/tables/definition.h"

namespace fleetprof {
namespace {

enum { kScope = std::size(kAnnotations), kGraph, kCorrelation, kIsEager, kFlops, kBytes, kJoules };
constexpr std::string_view kKernelArguments[] = {
    kAnnotations[0],  kAnnotations[1], kAnnotations[2], "scope_range_id", "cuda_graph_id",
    "correlation_id", "is_eager",      "flops",         "bytes_accessed", "vdd_energy_j"};

struct Launch {
  size_t op = kNoOp;
  int64_t scope = 0;  // The annotation's own number, where NVIDIA's profiler gives one.
};

// Ops that may follow each other are of one computation.
using ComputationId = std::pair<std::optional<uint64_t>, uint32_t>;

class GpuMeter {
 public:
  GpuMeter(const HostView& host, size_t plane, const EagerCalls& eager, OpDescriber& describer)
      : host_(host),
        plane_index_(plane),
        plane_(host.trace.planes[plane]),
        eager_(eager),
        describer_(describer),
        types_(plane_.types.size()) {
    for (size_t i = 0; i < types_.size(); ++i) {
      types_[i].uses_tensor_cores = UsesTensorCores(plane_.types[i].long_name);
    }
  }

  absl::Status AddStream(size_t index) {
    const Track& track = plane_.tracks[index];
    const Interval window = host_.WindowOf(plane_index_);
    SpillVector<Launch> launches(track.size());
    FP_RETURN_IF_ERROR(host_.trace.VisitEvents(
        plane_index_, index, kKernelArguments,
        [&](size_t event, std::span<const ArgumentView> found) {
          const uint32_t type = track.type[event];
          // A graph replays the numbers of the run that recorded it.
          launches[event] = {OpOf(type, AnnotationOf(plane_.types[type], found)),
                             found[kGraph].Integer() > 0 ? 0 : found[kScope].Integer().value_or(0)};
          if (!window.Holds(track.start[event])) return;
          AddArguments(found, track.duration[event], out_.ops[launches[event].op]);
        }));
    for (size_t i = 0; i < track.size(); ++i) {
      if (launches[i].op == kNoOp) launches[i].op = OpOf(track.type[i], {});
      busy_.push_back(extent_.Add({track.start[i], track.end(i)}, window));
      if (window.Holds(track.start[i]))
        AddTime(launches[i].op, track.type[i], track.duration[i], 1);
    }
    CountExecutions(track, launches, window);
    if (!host_.steps) AddAggregated(track);
    return absl::OkStatus();
  }

  PlaneOps Finish() && {
    const double busy = static_cast<double>(CoveredLength(std::move(busy_))) + aggregated_;
    out_.AddDevice({plane_.name, ModelOf(plane_), extent_.length(), busy});
    return std::move(out_);
  }

 private:
  struct TypeState {
    bool uses_tensor_cores = false;
    absl::flat_hash_map<std::string, size_t> op_of_annotation;
  };

  size_t OpOf(uint32_t type, std::string_view annotation) {
    auto& known = types_[type].op_of_annotation;
    const auto found = known.find(absl::string_view(annotation.data(), annotation.size()));
    if (found != known.end()) return found->second;
    OpFacts facts = describer_.OfGpuEvent(plane_.types[type], annotation);
    const auto [op, is_new] = op_of_key_.try_emplace(facts.key, out_.ops.size());
    if (is_new) out_.Add(std::move(facts));
    return known[std::string(annotation)] = op->second;
  }

  void AddArguments(std::span<const ArgumentView> found, Picos duration, Op& op) const {
    const std::optional<int64_t> correlation = found[kCorrelation].Integer();
    if (found[kIsEager].Integer() > 0 || (correlation && eager_.Launched(*correlation))) {
      op.totals.eager += static_cast<double>(duration);
    }
    if (found[kJoules].has_value()) AddKnown(op.totals.joules, found[kJoules].Number());
    // A kernel that the HLO cannot cost may state its own.
    if (!op.facts.work.flops && found[kFlops].has_value()) {
      const ArgumentView bytes = op.facts.work.bytes ? ArgumentView() : found[kBytes];
      op.totals.work.Add(RecordedWork(found[kFlops], {}, bytes));
    }
  }

  // Kernels of one stream may overlap, but none is another's child.
  void AddTime(size_t op, uint32_t type, Picos duration, uint64_t kernels) {
    OpTotals& totals = out_.ops[op].totals;
    totals.kernels += kernels;
    totals.total += static_cast<double>(duration);
    totals.self += static_cast<double>(duration);
    if (types_[type].uses_tensor_cores) totals.on_tensor_cores += static_cast<double>(duration);
  }

  void AddAggregated(const Track& track) {
    for (const AggregatedEvent& event : track.aggregated) {
      const size_t op = OpOf(event.type, {});
      const uint64_t count = std::max<uint64_t>(event.occurrences, 1);
      AddTime(op, event.type, event.duration, count);
      out_.ops[op].totals.count += count;
      aggregated_ += static_cast<double>(event.duration);
    }
  }

  // By op, whether the stream runs no other of its computation.
  std::vector<bool> FindLoneOps(const SpillVector<Launch>& launches) const {
    std::vector<bool> is_lone(out_.ops.size());
    for (const Launch& launch : launches) is_lone[launch.op] = true;
    std::map<ComputationId, size_t> first_ops;
    for (size_t op = 0; op < is_lone.size(); ++op) {
      const OpFacts& facts = out_.ops[op].facts;
      if (!is_lone[op] || facts.is_bare_kernel) continue;
      const ComputationId id(facts.key.program_id,
                             facts.instruction ? facts.instruction->computation : 0);
      const auto [first, is_new] = first_ops.try_emplace(id, op);
      if (!is_new) is_lone[op] = is_lone[first->second] = false;
    }
    return is_lone;
  }

  // An op's kernels in a row are one execution, unless the op can follow itself: then each return
  // of its first kernel begins another.
  void CountExecutions(const Track& track, const SpillVector<Launch>& launches, Interval window) {
    const std::vector<bool> is_lone = FindLoneOps(launches);
    std::optional<size_t> first;  // The event that began the latest execution.
    const auto continues = [&](size_t event) {
      const Launch& launch = launches[event];
      if (!first || launches[*first].op != launch.op) return false;
      if (launch.scope != 0 && launches[*first].scope != 0) {
        return launch.scope == launches[*first].scope;
      }
      return !is_lone[launch.op] || track.type[event] != track.type[*first];
    };
    for (size_t i = 0; i < track.size(); ++i) {
      Op& op = out_.ops[launches[i].op];
      if (!op.facts.is_bare_kernel) {
        if (!op.facts.is_one_kernel && continues(i)) continue;
        first = i;
      }
      op.totals.count += window.Holds(track.start[i]);
    }
  }

  const HostView& host_;
  const size_t plane_index_;
  const Plane& plane_;
  const EagerCalls& eager_;
  OpDescriber& describer_;
  std::vector<TypeState> types_;
  std::map<OpKey, size_t> op_of_key_;
  PlaneOps out_;
  Hull extent_;
  SpillVector<Interval> busy_;
  double aggregated_ = 0;
};

}  // namespace

absl::StatusOr<PlaneOps> MeasureGpu(const HostView& host, size_t plane_index,
                                    const EagerCalls& eager, OpDescriber& describer) {
  GpuMeter meter(host, plane_index, eager, describer);
  const Plane& plane = host.trace.planes[plane_index];
  for (size_t track = 0; track < plane.tracks.size(); ++track) {
    if (IsOpLine(plane, plane.tracks[track])) FP_RETURN_IF_ERROR(meter.AddStream(track));
  }
  return std::move(meter).Finish();
}

}  // namespace fleetprof
