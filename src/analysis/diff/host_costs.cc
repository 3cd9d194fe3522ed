#include "analysis/diff/host_costs.h"

#include <algorithm>
#include <map>

#include "analysis/host/track_meter.h"

namespace fleetprof {
namespace {

// The host's steps or requests, cut into consecutive batches.
class Batches {
 public:
  Batches(const HostSteps& steps, std::span<const ServedRequest> requests) : requests_(requests) {
    const StepRange range = steps.Measured();
    first_ =
        std::ranges::lower_bound(steps.list, range.first, {}, &Step::number) - steps.list.begin();
    edges_ = BatchEdges(requests.empty() ? steps.Count(range) : requests.size());
  }

  size_t size() const { return edges_.size() - 1; }
  double items() const { return static_cast<double>(edges_.back()); }
  Estimate Mean(std::span<const double> sums) const { return MeanOfBatches(sums, edges_); }

  // `steps` are the host's, on some plane.
  Periods PeriodsOf(const Steps& steps) const {
    Periods periods;
    for (uint32_t batch = 0; batch < size(); ++batch) {
      if (requests_.empty()) {
        const StepRange range{steps.list[first_ + edges_[batch]].number,
                              steps.list[first_ + edges_[batch + 1] - 1].number};
        std::ranges::copy(steps.WindowsOf(range).list, std::back_inserter(periods.windows.list));
      } else {
        periods.windows.list.push_back({requests_[edges_[batch]].span.begin, EndOfRequests(batch)});
      }
      periods.slice_of.resize(periods.windows.list.size(), batch);
    }
    return periods;
  }

 private:
  Picos EndOfRequests(size_t batch) const {
    if (batch + 1 < size()) return requests_[edges_[batch + 1]].span.begin;
    Picos end = -kMaxPicos;
    for (const ServedRequest& request : requests_)
      end = std::max({end, request.span.end, request.span.end + request.overrun});
    return end;
  }

  const std::span<const ServedRequest> requests_;
  size_t first_;
  std::vector<size_t> edges_;
};

// Its kernels change with the GPU, the types and the library, and its scopes with what is recorded.
bool IsOfEagerOp(const OpFacts& facts) { return !facts.key.signature.empty(); }

OpSignature SignatureOf(const OpFacts& facts, const Label& label) {
  const bool is_collective = label.activity == Activity::kCollective;
  if (IsOfEagerOp(facts)) return {.name = facts.framework_type, .is_collective = is_collective};
  // A framework's own op is all told by its name, and so is a kernel, whichever op launched it.
  if (facts.key.place == Op::Place::kHost)
    return {.name = facts.key.name, .category = facts.category, .is_collective = is_collective};
  return {facts.key.program, facts.key.name,
          facts.category,    facts.is_bare_kernel ? "" : facts.framework_op,
          facts.shape,       facts.source,
          is_collective};
}

class CostMeter {
 public:
  CostMeter(const HostView& host, const Batches& batches, std::span<const OpFacts> facts)
      : batches_(batches) {
    const std::vector<LabelledTrack> tracks = LabelledTracks(host.model);
    const auto measured = MeterTracks(tracks, host.all_steps,
                                      [&](const Steps& own) { return batches.PeriodsOf(own); });
    std::vector<Sums*> by_op(facts.size());
    for (size_t t = 0; t < tracks.size(); ++t) {
      for (const TypeTimes& times : measured[t]) {
        const Label& label = tracks[t].labels[times.type];
        if (label.is_op && times.inside.events > 0) {
          if (by_op[label.op] == nullptr)
            by_op[label.op] = &ops_[SignatureOf(facts[label.op], label)];
          Add(times,
              IsOfEagerOp(facts[label.op]) ? times.inside.calls : times.inside.Executions(label),
              *by_op[label.op]);
          const Layer& layer = facts[label.op].layer;
          auto& [path, sums] = layers_[{layer.id(), label.activity == Activity::kCollective}];
          path = layer.path;
          Add(times, 0, sums);
        } else if (const std::optional<Contributor> span = ContributorOf(tracks[t], times)) {
          Add(times, times.inside.Executions(label), spans_[*span]);
        }
      }
    }
  }

  void Fill(HostCosts& costs, OpSignatures& signatures) const {
    for (const auto& [op, sums] : ops_) costs.ops.emplace_back(signatures.Share(op), CostOf(sums));
    for (const auto& [key, own] : layers_)
      costs.layers.emplace_back(LayerPart{std::string(key.first), key.second},
                                LayerCost{std::string(own.first), CostOf(own.second).ms});
    for (const auto& [span, sums] : spans_) costs.spans.emplace_back(span, CostOf(sums).ms);
  }

 private:
  struct Sums {
    std::array<double, kMostBatches> picoseconds{};  // Whole numbers, so their order is no matter.
    uint64_t count = 0;
  };

  static void Add(const TypeTimes& times, uint64_t count, Sums& sums) {
    for (size_t i = 0; i < times.slices.size(); ++i) sums.picoseconds[i] += times.slices[i];
    sums.count += count;
  }

  OpCost CostOf(const Sums& sums) const {
    std::vector<double> ms(batches_.size());
    for (size_t i = 0; i < ms.size(); ++i) ms[i] = ToMs(sums.picoseconds[i]);
    return {batches_.Mean(ms), static_cast<double>(sums.count) / batches_.items()};
  }

  const Batches& batches_;
  std::map<OpSignature, Sums> ops_;
  // By id and whether they communicate, with their paths. The text is the facts'.
  std::map<std::pair<std::string_view, bool>, std::pair<std::string_view, Sums>> layers_;
  std::map<Contributor, Sums> spans_;
};

}  // namespace

const OpSignature* OpSignatures::Share(const OpSignature& op) {
  const std::lock_guard lock(mutex_);
  return &*all_.insert(op).first;
}

absl::StatusOr<HostCosts> MeasureCosts(const HostView& host, OpSignatures& signatures) {
  HostCosts measured;
  const HostSteps& steps = host.summary.steps;
  if (!host.summary.requests.list.empty() && (steps.list.empty() || steps.inferred)) {
    FP_ASSIGN_OR_RETURN(Serving serving, host.importer().ReadServing(host));
    measured.requests = std::move(serving.requests);
  }
  const Batches batches(steps, measured.requests);
  if (batches.size() == 0) return measured;

  FP_ASSIGN_OR_RETURN(const OpDescriptions ops,
                      host.importer().DescribeOps(host.model, *host.programs));
  CostMeter(host, batches, ops.facts).Fill(measured, signatures);
  return measured;
}

}  // namespace fleetprof
