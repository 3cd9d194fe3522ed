#include "analysis/host/op_digest.h"
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <fmt/core.h>
#include <algorithm>
#include "analysis/host/rates.h"
#include "base/text.h"
#include "model/numbers.h"

namespace fleetprof {
namespace {

// Adds up like ops. What it is given must outlive it.
class LikeOpsAdder {
 public:
  // Returns the index of its group.
  size_t Add(const OpFacts& facts, Activity activity, const Times& times) {
    const auto [index, is_longest] = Add(
        {facts.title, facts.layer.path, facts.layer.pass, facts.ShapeOrInputs(), facts.key.program},
        times.calls, ToMs(times.self));
    Group& group = groups_[index];
    ++group.ops;
    if (is_longest)
      std::tie(group.op, group.source, group.activity) =
          std::tie(facts.key.name, facts.source, activity);
    return index;
  }

  void Add(const LikeOps& own) {
    const auto [index, is_longest] =
        Add({own.title, own.layer, own.pass, own.shape, own.program}, own.count, own.self_ms);
    Group& group = groups_[index];
    group.ops = std::max(group.ops, own.ops);
    if (is_longest)
      std::tie(group.op, group.source, group.activity) = std::tie(own.op, own.source, own.activity);
  }

  // The longest first: the first `least` of them, and all that take `share` of the time.
  std::vector<LikeOps> Longest(size_t least, double share) const {
    std::vector<const Group*> order;
    double total = 0;
    for (const Group& group : groups_) total += order.emplace_back(&group)->self_ms;
    const size_t large = std::ranges::count_if(
        groups_, [&](const Group& group) { return group.self_ms > share * total; });
    const auto end =
        order.begin() + static_cast<ptrdiff_t>(std::min(order.size(), std::max(least, large)));
    std::ranges::partial_sort(order, end, {},
                              [](const Group* group) { return std::pair(-group->self_ms, group); });
    std::vector<LikeOps> longest;
    std::transform(order.begin(), end, std::back_inserter(longest), [](const Group* group) {
      const auto& [title, layer, pass, shape, program] = group->key;
      return LikeOps{std::string(title),
                     group->joined.empty() ? std::string(layer) : group->joined,
                     pass,
                     std::string(shape),
                     std::string(program),
                     std::string(group->op),
                     std::string(group->source),
                     group->activity,
                     group->ops,
                     group->count,
                     group->self_ms};
    });
    return longest;
  }

 private:
  // The title, layer, pass, shape and program.
  using Key =
      std::tuple<std::string_view, std::string_view, Pass, std::string_view, std::string_view>;

  struct Group {
    Key key;             // Of its first op.
    std::string joined;  // Its layer, once it has several.
    std::string_view op;
    std::string_view source;
    Activity activity = Activity::kOther;
    uint64_t ops = 0;
    uint64_t count = 0;
    double self_ms = 0;
    double longest_ms = -1;
  };

  // Also returns whether it is the longest of its group so far.
  std::pair<size_t, bool> Add(const Key& own, uint64_t count, double self_ms) {
    const std::string_view layer = std::get<1>(own);
    const auto [pattern, is_new_layer] = patterns_.try_emplace(layer);
    if (is_new_layer) pattern->second = PatternOfLayer(layer);
    Key key = own;
    std::get<1>(key) = pattern->second;
    const auto [place, is_new] = places_.try_emplace(key, groups_.size());
    Group& group = is_new ? groups_.emplace_back(Group{own}) : groups_[place->second];
    if (layer != std::get<1>(group.key) && group.joined != pattern->second)
      group.joined =
          JoinLayers(group.joined.empty() ? std::get<1>(group.key) : group.joined, layer);
    group.count += count;
    group.self_ms += self_ms;
    const bool is_longest = self_ms > group.longest_ms;
    if (is_longest) group.longest_ms = self_ms;
    return {place->second, is_longest};
  }

  absl::node_hash_map<std::string_view, std::string> patterns_;
  absl::flat_hash_map<Key, size_t> places_;
  std::vector<Group> groups_;
};

// In the measured steps.
class OpMeasures {
 public:
  OpMeasures(const HostSlice& host, std::span<const OpTimes> times, std::span<const OpFacts> facts,
             const RecordedUse& recorded)
      : host_(host), times_(times), facts_(facts) {
    if (!host.model.units.empty())
      peaks_ = host.model.importer->DescribeDevice(host.model, host.model.units[0].plane).peaks;
    for (const auto& [place, totals] : recorded.ops) recorded_[place.second].Add(totals.work);
  }

  FlopCount CountFlops() const {
    FlopCount count;
    for (OpId op = 0; op < facts_.size(); ++op) {
      const OpFacts& facts = facts_[op];
      const double ms = ToMs(times_[op].in_steps.self);
      count.op_ms += ms;
      if (times_[op].in_steps.events == 0 || facts.runs_others) continue;
      const OpWork work = WorkOf(op);
      count.flops += work.flops.value_or(0);
      count.normalized_flops += work.normalized_flops.value_or(0);
      // PyTorch's other ops are known to do next to none.
      const bool may_compute = times_[op].activity == Activity::kCompute &&
                               (facts.hides_flops || facts.key.signature.empty());
      if (!work.flops && may_compute) count.unknown_ms += ms;
    }
    return count;
  }

  std::map<Waste::Kind, WasteTotal> AddUpWaste() const {
    std::map<Waste::Kind, WasteTotal> totals;
    std::map<Waste::Kind, LikeOpsAdder> adders;
    for (OpId op = 0; op < facts_.size(); ++op) {
      const double share = facts_[op].waste ? SavedShare(facts_[op], TotalsOf(op)) : 0;
      Times saved = times_[op].in_steps;
      saved.self *= share;
      if (saved.self <= 0) continue;
      WasteTotal& total = totals[facts_[op].waste->kind];
      total.saved_ms += ToMs(saved.self);
      total.saved_shares[facts_[op].key.name] += saved.self;
      adders[facts_[op].waste->kind].Add(facts_[op], times_[op].activity, saved);
    }
    for (auto& [kind, total] : totals) {
      total.foremost = adders[kind].Longest(1, 1)[0];
      absl::flat_hash_map<std::string_view, double> namesakes;
      for (OpId op = 0; op < facts_.size(); ++op) {
        const OpFacts& facts = facts_[op];
        if (total.saved_shares.contains(facts.key.name))
          namesakes[facts.key.name] += times_[op].in_steps.self;
        if (facts.waste && facts.waste->kind == kind && facts.key.name == total.foremost.op &&
            facts.key.program == total.foremost.program &&
            facts.ShapeOrInputs() == total.foremost.shape)
          total.detail = facts.waste->detail;
      }
      for (auto& [name, share] : total.saved_shares) share = std::min(share / namesakes[name], 1.0);
    }
    return totals;
  }

  std::vector<SlowOp> FindSlowOps() const {
    constexpr double kLeastShare = 0.1;
    constexpr double kMostEfficiency = 0.5;
    if (!host_.model.UsesAccelerators() || !host_.steps) return {};
    const double length =
        static_cast<double>(host_.all_steps.WindowsOf(*host_.steps).Overlap(kAllTime));
    std::vector<SlowOp> slow;
    for (OpId op = 0; op < facts_.size(); ++op) {
      const OpFacts& facts = facts_[op];
      const double on_unit =
          times_[op].in_steps.self / static_cast<double>(host_.model.units.size());
      // A PyTorch kernel's work is its op's, which may launch several.
      if (on_unit < kLeastShare * length || times_[op].activity != Activity::kCompute ||
          facts.runs_others || !facts.key.signature.empty())
        continue;
      // A fix is by name, and namesakes have no one cost.
      if (std::ranges::count(host_.model.ops, facts.key.name, &Op::name) != 1) continue;
      const double efficiency = Rates(TotalsOf(op)).efficiency.value_or(0);
      if (efficiency > 0 && efficiency < kMostEfficiency)
        slow.push_back({facts.key.name,
                        ToMs(on_unit) / static_cast<double>(host_.all_steps.Count(*host_.steps)),
                        efficiency});
    }
    return slow;
  }

 private:
  OpWork WorkOf(OpId op) const {
    const auto stated = recorded_.find(op);
    OpWork work = stated == recorded_.end() ? OpWork() : stated->second;
    work.Add(facts_[op].work, static_cast<double>(times_[op].Executions(times_[op].in_steps)));
    return work;
  }

  OpTotals TotalsOf(OpId op) const {
    const Times& own = times_[op].in_steps;
    return {.count = times_[op].Executions(own),
            .total = own.total,
            .self = own.self,
            .work = WorkOf(op),
            .peaks = peaks_};
  }

  const HostSlice& host_;
  const std::span<const OpTimes> times_;
  const std::span<const OpFacts> facts_;
  Peaks peaks_;
  absl::flat_hash_map<OpId, OpWork> recorded_;
};

// A library's call also returns its scratch memory.
std::string_view WithoutScratch(std::string_view shape) {
  const size_t last = shape.rfind(", ");
  if (!shape.starts_with('(') || last == shape.npos || shape.find(", ") != last) return shape;
  const std::string_view end = shape.substr(last + 2);
  const bool is_scratch = (end.starts_with("u8[") || end.starts_with("s8[")) && !Contains(end, ",");
  return is_scratch ? shape.substr(1, last - 1) : shape;
}

// Generated kernels spell out their settings, or all that they fuse.
std::string StartOfTitle(std::string_view title) {
  constexpr size_t kRoom = 68;
  const size_t end = title.size() > kRoom ? title.rfind('_', kRoom - 3) : title.npos;
  return std::string(title.substr(0, end)).append(end == title.npos ? "" : "...");
}

// A tuple may hold hundreds of arrays, and a convolution's backward op a dozen inputs.
std::string StartOfShape(std::string_view shape) {
  constexpr size_t kRoom = 56;
  if (shape.size() <= kRoom) return std::string(shape);
  const size_t last = shape.rfind("], ", kRoom);
  const size_t end = last == shape.npos ? shape.find("], ") : last;
  if (end == shape.npos) return std::string(shape);
  return fmt::format("{}], ...{}", shape.substr(0, end),
                     shape.starts_with('(') && shape.ends_with(')') ? ")" : "");
}

}  // namespace

std::string LikeOps::Name() const {
  const std::string where = layer.empty() ? program : EndOfLayer(layer);
  const bool says_pass = pass != Pass::kForward && pass != Pass::kOther;
  return fmt::format("{}{}{}{}{}{}{}", StartOfTitle(title), shape.empty() ? "" : " ",
                     StartOfShape(WithoutScratch(shape)), where.empty() ? "" : " in ", where,
                     says_pass ? ", " : "", says_pass ? NameOf(pass) : "");
}

absl::StatusOr<OpDigest> DigestOps(const HostSlice& host, std::span<const OpTimes> times,
                                   std::span<const OpFacts> facts) {
  const Importer& importer = *host.model.importer;
  RecordedUse recorded;
  if (importer.RecordsWork(host.model, facts)) {
    FP_ASSIGN_OR_RETURN(recorded, importer.ReadRecordedUse(host, facts));
  }
  LikeOpsAdder adder;
  for (OpId op = 0; op < facts.size(); ++op) {
    if (times[op].all.events > 0) adder.Add(facts[op], times[op].activity, times[op].all);
  }
  const OpMeasures measures(host, times, facts, recorded);
  return OpDigest{adder.Longest(10, 0.001), measures.CountFlops(), measures.AddUpWaste(),
                  measures.FindSlowOps()};
}

std::vector<LikeOps> JoinLikeOps(std::span<const std::span<const LikeOps>> hosts) {
  LikeOpsAdder adder;
  for (const std::span<const LikeOps> host : hosts) {
    for (const LikeOps& group : host) adder.Add(group);
  }
  return adder.Longest(SIZE_MAX, 0);
}

double SavedShare(const OpFacts& facts, const OpTotals& totals) {
  if (!facts.waste) return 0;
  if (facts.waste->kind < Waste::Kind::kSmallProduct) return 1 - facts.waste->factor;
  const std::optional<double> efficiency = Rates(totals).efficiency;
  if (!efficiency || totals.count == 0) return 0;
  // What a well-shaped product reaches of its roofline, whose peak is that of 16 bits.
  const double reachable = facts.data_type == "f32" ? 0.35 : 0.7;
  constexpr double kShortestProduct =
      5e6;  // Picoseconds; no change of shape makes a kernel quicker.
  const double left =
      std::max({facts.waste->factor, *efficiency / reachable,
                kShortestProduct * static_cast<double>(totals.count) / totals.total});
  constexpr double kMostLeft = 0.9;
  return left < kMostLeft ? 1 - left : 0;
}

}  // namespace fleetprof
