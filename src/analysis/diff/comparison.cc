#include "analysis/diff/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/diff/stalls.h"
#include "base/text.h"
#include "base/time.h"

namespace fleetprof {
namespace {

using Basis = Side::Basis;

absl::Status CheckComparable(const Side& a, const Side& b) {
  for (const auto& [name, side] : {std::pair("A", &a), std::pair("B", &b)}) {
    if (side->summary.hosts.empty()) {
      return absl::FailedPreconditionError(fmt::format("no file of {} could be read", name));
    }
    if (side->basis != Basis::kNone) continue;
    return absl::FailedPreconditionError(fmt::format(
        "{} has no whole step and no request, so there is nothing to compare: wrap each step in "
        "jax.profiler.StepTraceAnnotation or tf.profiler.experimental.Trace, or capture for longer",
        name));
  }
  if (a.basis == b.basis) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("{} takes steps and {} serves requests, which cannot be compared",
                  a.basis == Basis::kSteps ? "A" : "B", a.basis == Basis::kSteps ? "B" : "A"));
}

// The mean time of each side, whose stalls may count as a change and not as noise.
struct MeanTimes {
  MeanTimes(const Side& first, const Side& second)
      : a_stalls(FindStalls(first.lengths, second.lengths)),
        b_stalls(FindStalls(second.lengths, first.lengths)),
        a(a_stalls ? a_stalls->mean : MeanOfSeries(first.lengths)),
        b(b_stalls ? b_stalls->mean : MeanOfSeries(second.lengths)) {}

  std::optional<Stalls> a_stalls;
  std::optional<Stalls> b_stalls;
  Estimate a;
  Estimate b;
};

// A row that holds most of a side's stalls owes its spread to them, so it is as sure as the total.
Estimate WithStallsCounted(Estimate row, const Estimate& other,
                           const std::optional<Stalls>& stalls) {
  if (stalls && row.value - other.value > stalls->cost_ms / 2 && row.error > stalls->mean.error) {
    return {row.value, stalls->mean.error, stalls->mean.freedom};
  }
  return row;
}

// Collects rows, whose changes can be judged only together.
template <typename Row>
class Family {
 public:
  explicit Family(const MeanTimes& times) : times_(times) {}

  void Add(Row row, const Estimate& a, const Estimate& b) {
    rows_.push_back(std::move(row));
    estimates_.emplace_back(WithStallsCounted(a, b, times_.a_stalls),
                            WithStallsCounted(b, a, times_.b_stalls));
  }

  std::vector<Row> Judged() && {
    const std::vector<Change> changes = ChangesBetween(estimates_);
    for (size_t i = 0; i < rows_.size(); ++i) rows_[i].change = changes[i];
    return std::move(rows_);
  }

  std::vector<Row> Ranked() && {
    std::vector<Row> rows = std::move(*this).Judged();
    std::ranges::stable_sort(rows, std::greater(), [](const Row& row) {
      return std::pair(row.change.IsBeyondNoise(), std::abs(row.change.Difference()));
    });
    return rows;
  }

 private:
  const MeanTimes& times_;
  std::vector<Row> rows_;
  std::vector<std::pair<Estimate, Estimate>> estimates_;
};

std::vector<NamedChange> CompareParts(const Side& a, const Side& b, const MeanTimes& times) {
  if (a.parts.empty() || b.parts.empty()) return {};
  const bool splits = !a.collectives_split.empty() && !b.collectives_split.empty();
  Family<NamedChange> parts(times);
  const auto add = [&](const PartCost& before, const PartCost& after) {
    if (before.ms.value != 0 || after.ms.value != 0) parts.Add({before.name}, before.ms, after.ms);
  };
  for (size_t i = 0; i < a.parts.size(); ++i) {
    if (splits && a.parts[i].name == "collectives") {
      add(a.collectives_split[0], b.collectives_split[0]);
      add(a.collectives_split[1], b.collectives_split[1]);
    } else {
      add(a.parts[i], b.parts[i]);
    }
  }
  return std::move(parts).Judged();
}

// What one side lacks is 0 there, as surely as that side's few steps allow.
Estimate AbsentFrom(const Side& side) {
  return side.lengths.size() < kFewestSamples ? Estimate() : kNever;
}

std::vector<const OpSignature*> OpsOf(const Side& side) {
  std::vector<const OpSignature*> ops;
  ops.reserve(side.ops.size());
  for (const auto& [op, cost] : side.ops) ops.push_back(&op);
  return ops;
}

std::vector<OpChange> CompareOps(const Side& a, const Side& b, const MeanTimes& times) {
  if (a.ops.empty() || b.ops.empty()) return {};
  const std::vector<const OpSignature*> a_ops = OpsOf(a);
  const std::vector<const OpSignature*> b_ops = OpsOf(b);
  Family<OpChange> ops(times);
  for (const OpPair& pair : MatchOps(a_ops, b_ops)) {
    const OpSignature* a_op = pair.a ? a_ops[*pair.a] : nullptr;
    const OpSignature* b_op = pair.b ? b_ops[*pair.b] : nullptr;
    const OpCost before = a_op ? a.ops.at(*a_op) : OpCost{AbsentFrom(a)};
    const OpCost after = b_op ? b.ops.at(*b_op) : OpCost{AbsentFrom(b)};
    ops.Add({a_op, b_op, pair.match, {}, before.count, after.count}, before.ms, after.ms);
  }
  return std::move(ops).Ranked();
}

std::vector<LayerChange> CompareLayers(const Side& a, const Side& b, const MeanTimes& times) {
  const auto has_layers = [](const Side& side) {
    return !side.layers.empty() && !side.layers.rbegin()->first.id.empty();
  };
  if (!has_layers(a) || !has_layers(b)) return {};
  Family<LayerChange> layers(times);
  for (const auto& [part, cost] : b.layers) {
    const auto same = a.layers.find(part);
    layers.Add({cost.path, part.communicates},
               same == a.layers.end() ? AbsentFrom(a) : same->second.ms, cost.ms);
  }
  for (const auto& [part, cost] : a.layers) {
    if (!b.layers.contains(part))
      layers.Add({cost.path, part.communicates}, cost.ms, AbsentFrom(b));
  }
  return std::move(layers).Judged();
}

std::vector<SpanChange> CompareSpans(const Side& a, const Side& b, const MeanTimes& times) {
  Family<SpanChange> spans(times);
  for (const auto& [span, ms] : a.spans) {
    const auto same = b.spans.find(span);
    spans.Add({&span}, ms, same == b.spans.end() ? AbsentFrom(b) : same->second);
  }
  for (const auto& [span, ms] : b.spans) {
    if (!a.spans.contains(span)) spans.Add({&span}, AbsentFrom(a), ms);
  }
  return std::move(spans).Ranked();
}

std::vector<StragglerChange> CompareStragglers(const Summary& a, const Summary& b) {
  const auto find = [](const Summary& summary, const std::string& host) {
    const auto found = std::ranges::find(summary.stragglers, host, &Straggler::host);
    return found == summary.stragglers.end() ? nullptr : &*found;
  };
  std::vector<StragglerChange> changes;
  changes.reserve(a.stragglers.size() + b.stragglers.size());
  for (const Straggler& late : b.stragglers) changes.push_back({find(a, late.host), &late});
  for (const Straggler& late : a.stragglers) {
    if (find(b, late.host) == nullptr) changes.push_back({&late, nullptr});
  }
  return changes;
}

void AddNotesOn(std::string_view name, const Side& side, const Side& other, Comparison& out) {
  const auto note = [&](bool holds, const std::string& text) {
    if (holds) out.notes.push_back(fmt::format("{} {}.", name, text));
  };
  const Summary& summary = side.summary;
  note(side.lengths.size() < kFewestSamples,
       fmt::format("has only {} to measure; the noise takes {} to know",
                   CountOf(side.lengths.size(), out.Unit()), kFewestSamples));
  note(summary.partial, "dropped events, so its ops take too little and its idle time too much");
  note(side.ops.empty(), fmt::format("has no ops in its {}s, so ops are not compared", out.Unit()));
  note(summary.steps_inferred && side.basis == Basis::kSteps,
       "has no step markers: its steps are runs of " + summary.step_name);
  note(summary.world.missing() > 0,
       fmt::format("lacks {} of its job", CountOf(summary.world.missing(), summary.world.noun())));
  note(!summary.devices_judged && !other.summary.stragglers.empty(),
       "could not be searched for stragglers");
}

void AddStallNote(std::string_view name, const Stalls& stalls, const Side& side, Comparison& out) {
  out.notes.push_back(fmt::format(
      "{} stalls in {} of {}, which take {} each, and the other side never does. That counts as a "
      "change, not as noise; if stalls are rarer outside this capture, the change is smaller.",
      name, FormatCount(stalls.count), CountOf(side.lengths.size(), out.Unit()),
      FormatMilliseconds(stalls.mean_ms)));
}

void AddNotes(const Side& a, const Side& b, Comparison& out) {
  AddNotesOn("A", a, b, out);
  AddNotesOn("B", b, a, out);
  if (out.basis == Basis::kSteps && a.summary.step_name != b.summary.step_name) {
    out.notes.push_back(fmt::format("A's steps are named {}, and B's {}.", a.summary.step_name,
                                    b.summary.step_name));
  }
  if (a.units != b.units && a.units > 0 && b.units > 0) {
    out.notes.push_back(fmt::format("A ran on {} and B on {}; a {} may do different work in each.",
                                    CountOf(a.units, "device"), FormatCount(b.units), out.Unit()));
  }
  const auto is_common = [](const OpChange& op) { return op.a != nullptr && op.b != nullptr; };
  if (!out.ops.empty() && std::ranges::none_of(out.ops, is_common)) {
    out.notes.emplace_back("A and B have no op in common: they may be different workloads.");
  }
}

}  // namespace

absl::StatusOr<Comparison> Compare(const Side& a, const Side& b) {
  FP_RETURN_IF_ERROR(CheckComparable(a, b));
  const MeanTimes times(a, b);
  Comparison comparison{.basis = a.basis,
                        .time = ChangeBetween(times.a, times.b),
                        .parts = CompareParts(a, b, times),
                        .each_layer = CompareLayers(a, b, times),
                        .ops = CompareOps(a, b, times),
                        .spans = CompareSpans(a, b, times),
                        .stragglers = CompareStragglers(a.summary, b.summary)};
  comparison.layers = FoldRepeats(comparison.each_layer);
  for (const uint32_t percent : {50, 90, 99}) {
    if (a.basis != Basis::kRequests) break;
    comparison.percentiles.push_back(
        {fmt::format("p{}", percent), ChangeBetween(PercentileOfSeries(a.lengths, 10 * percent),
                                                    PercentileOfSeries(b.lengths, 10 * percent))});
  }
  if (times.a_stalls) AddStallNote("A", *times.a_stalls, a, comparison);
  if (times.b_stalls) AddStallNote("B", *times.b_stalls, b, comparison);
  AddNotes(a, b, comparison);
  return comparison;
}

}  // namespace fleetprof
