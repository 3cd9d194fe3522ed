#include "analysis/host/host_costs.h"

#include <algorithm>
#include <map>

#include "import/xla/ops/describer.h"
#include "import/xla/ops/tpu_facts.h"
#include "analysis/host/track_meter.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// The host's steps or requests, cut into consecutive batches.
class Batches {
 public:
  Batches(const HostSteps& steps, std::span<const ServedRequest> requests)
      : steps_(steps), requests_(requests) {
    first_ = std::ranges::find(steps.list, false, &Step::cut) - steps.list.begin();
    const size_t whole = std::ranges::count(steps.list, false, &Step::cut);
    edges_ = BatchEdges(requests.empty() ? whole : requests.size());
  }

  size_t size() const { return edges_.size() - 1; }
  double items() const { return static_cast<double>(edges_.back()); }
  Estimate Mean(std::span<const double> sums) const { return MeanOfBatches(sums, edges_); }

  // When each batch begins on that plane, and when the last one ends.
  std::vector<Picos> TimesOn(size_t plane) const {
    const std::vector<Step>& steps = steps_.On(plane).list;
    std::vector<Picos> times;
    for (const size_t edge : std::span(edges_).first(size())) {
      times.push_back(requests_.empty() ? steps[first_ + edge].window.begin
                                        : requests_[edge].span.begin);
    }
    Picos end = requests_.empty() ? steps[first_ + edges_.back() - 1].window.end : times.back();
    for (const ServedRequest& request : requests_) {
      end = std::max(end, request.span.end + request.overrun);
    }
    times.push_back(end);
    return times;
  }

 private:
  const HostSteps& steps_;
  const std::span<const ServedRequest> requests_;
  size_t first_;
  std::vector<size_t> edges_;
};

OpSignature IdentityOf(const OpFacts& facts) {
  const std::string text =
      facts.instruction ? " = " + facts.instruction->shape->ToString() : facts.expression;
  return {facts.key.program,  facts.key.name, facts.category,
          facts.framework_op, ShapeIn(text),  facts.source};
}

// By type; empty for those that are not `wanted`.
absl::StatusOr<std::vector<OpFacts>> DescribeOps(const Trace& trace, size_t index,
                                                 const std::vector<bool>& wanted,
                                                 const HostPrograms& programs,
                                                 TextAllowance& allowance) {
  const Plane& plane = trace.planes[index];
  std::vector<OpFacts> facts(plane.types.size());
  if (plane.kind == Plane::Kind::kTpu) {
    std::vector<uint32_t> types;
    for (uint32_t type = 0; type < wanted.size(); ++type) {
      if (wanted[type]) types.push_back(type);
    }
    FP_RETURN_IF_ERROR(ReadTpuFacts(
        trace, index, types, [&](size_t i, OpFacts read) { facts[types[i]] = std::move(read); }));
    return facts;
  }
  OpDescriber describer(programs, allowance);
  for (size_t i = 0; i < facts.size(); ++i) {
    if (!wanted[i]) continue;
    const EventType& type = plane.types[i];
    if (plane.kind == Plane::Kind::kGpu) {
      facts[i] = describer.OfGpuEvent(type, {});
    } else if (const auto op_type = TensorFlowOpType(type.long_name); type.hlo_op.empty()) {
      facts[i] = {.key = {.name = std::string(OpName(type))},
                  .category = std::string(op_type.value_or(""))};
    } else {
      facts[i] = describer.OfCpuOp(type);
    }
  }
  FP_RETURN_IF_ERROR(allowance.status());
  return facts;
}

class CostMeter {
 public:
  CostMeter(const HostView& host, const Batches& batches, const HostPrograms& programs)
      : host_(host),
        batches_(batches),
        programs_(programs),
        allowance_(host.trace.source_bytes),
        tracks_(LabelledTracks(host.trace, host.labels)),
        overruns_(FindOverruns(host.trace, host.labels)) {}

  absl::Status AddPlane(size_t index) {
    const Plane& plane = host_.trace.planes[index];
    std::vector<LabelledTrack> tracks = tracks_;
    std::erase_if(tracks, [&](const LabelledTrack& track) { return track.plane != &plane; });
    const std::vector<std::vector<TypeTime>> measured = Measure(index, tracks);
    std::vector<bool> is_op(plane.types.size());
    for (const std::vector<TypeTime>& times : measured) {
      for (const TypeTime& time : times) is_op[time.type] = is_op[time.type] || time.IsOp();
    }
    FP_ASSIGN_OR_RETURN(const auto facts,
                        DescribeOps(host_.trace, index, is_op, programs_, allowance_));
    for (size_t t = 0; t < tracks.size(); ++t) {
      for (const TypeTime& time : measured[t]) {
        if (!time.IsOp()) {
          const std::optional<Contributor> span = ContributorOf(tracks[t], time);
          // The mark of an op's end is no work of its own.
          if (span && !span->name.starts_with("end: ")) Add(time, spans_[*span]);
        } else if (time.count_in_steps > 0 || time.self_in_steps > 0) {
          Add(time, ops_[IdentityOf(facts[time.type])]);
        }
      }
    }
    return absl::OkStatus();
  }

  void Fill(HostCosts& costs, OpSignatures& identities) const {
    for (const auto& [op, sums] : ops_) costs.ops.emplace_back(identities.Share(op), CostOf(sums));
    for (const auto& [span, sums] : spans_) costs.spans.emplace_back(span, CostOf(sums).ms);
  }

 private:
  struct Sums {
    std::array<double, kMostBatches> picoseconds{};  // Whole numbers, so their order is no matter.
    uint64_t count = 0;
  };

  std::vector<std::vector<TypeTime>> Measure(size_t plane,
                                             const std::vector<LabelledTrack>& tracks) const {
    const std::vector<Picos> edges = batches_.TimesOn(plane);
    std::vector<std::vector<TypeTime>> measured(tracks.size());
    ParallelFor(tracks.size(), [&](size_t t) {
      measured[t] =
          MeterTrack(host_.trace, tracks[t], overruns_, {edges.front(), edges.back()}, edges);
    });
    return measured;
  }

  static void Add(const TypeTime& time, Sums& sums) {
    for (size_t i = 0; i < time.slices.size(); ++i) sums.picoseconds[i] += time.slices[i];
    sums.count += time.count_in_steps;
  }

  OpCost CostOf(const Sums& sums) const {
    std::vector<double> ms(batches_.size());
    for (size_t i = 0; i < ms.size(); ++i) ms[i] = ToMs(sums.picoseconds[i]);
    return {batches_.Mean(ms), static_cast<double>(sums.count) / batches_.items()};
  }

  const HostView& host_;
  const Batches& batches_;
  const HostPrograms& programs_;
  TextAllowance allowance_;
  const std::vector<LabelledTrack> tracks_;
  const std::vector<Overrun> overruns_;
  std::map<OpSignature, Sums> ops_;
  std::map<Contributor, Sums> spans_;
};

}  // namespace

const OpSignature* OpSignatures::Share(const OpSignature& op) {
  const std::lock_guard lock(mutex_);
  return &*all_.insert(op).first;
}

absl::StatusOr<HostCosts> MeasureCosts(const HostView& host, OpSignatures& identities) {
  HostCosts measured;
  const HostSteps& steps = host.summary.steps;
  if (!host.summary.requests.list.empty() && (steps.list.empty() || steps.inferred)) {
    FP_ASSIGN_OR_RETURN(Serving serving, MapServing(host));
    measured.requests = std::move(serving.requests);
  }
  const Batches batches(steps, measured.requests);
  if (batches.size() == 0) return measured;

  const std::vector<Plane>& planes = host.trace.planes;
  HostPrograms programs;
  if (std::ranges::count(planes, Plane::Kind::kTpu, &Plane::kind) == 0) {
    FP_ASSIGN_OR_RETURN(programs, host.programs->LoadThoseThatRan(host.trace));
  }
  CostMeter meter(host, batches, programs);
  for (size_t plane = 0; plane < planes.size(); ++plane) FP_RETURN_IF_ERROR(meter.AddPlane(plane));
  meter.Fill(measured, identities);
  return measured;
}

}  // namespace fleetprof
