#include "analysis/replay/candidates.h"
#include <algorithm>
#include <set>
#include "analysis/job/summary.h"

namespace fleetprof {
namespace {

constexpr size_t kMostSpans = 3;

class Suggester {
 public:
  Suggester(const WhatIf& what_if, const Namer& namer, std::span<const CriticalPath> paths)
      : what_if_(what_if),
        graph_(what_if.graph()),
        namer_(namer),
        everyone_(HostsWithRows(graph_)) {
    for (const CriticalPath& path : paths) {
      TimeByUse own;
      for (const PathPart& part : path.parts)
        own[part.use] += ToMs(part.length) / static_cast<double>(path.rows);
      for (const auto& [use, ms] : own) on_path_[use] = std::max(on_path_[use], ms);
    }
  }

  Candidates Suggest(bool trusts_pauses) && {
    Candidates all;
    for (const WorkKind kind : {WorkKind::kCompile, WorkKind::kGc, WorkKind::kCheckpoint})
      AddKind(kind);
    all.removable = std::exchange(candidates_, {});
    AddImbalance();
    all.between_roles = std::exchange(candidates_, {});
    AddWaste();
    all.waste = std::exchange(candidates_, {});
    for (const WorkKind kind :
         {WorkKind::kInput, WorkKind::kCollective, WorkKind::kTransfer, WorkKind::kCopy})
      AddKind(kind);
    if (trusts_pauses) AddHostTime();
    AddMovingLateness();
    AddOps();
    all.shared = std::move(candidates_);
    return all;
  }

 private:
  template <typename Predicate>
  TimeByUse OnPath(const Predicate& is_wanted) const {
    TimeByUse times = on_path_;
    std::erase_if(times, [&](const auto& entry) { return !is_wanted(entry.first); });
    return times;
  }

  // No fix gains more than it takes off the critical path.
  bool MayGain(const TimeByUse& on_path) const {
    double sum = 0;
    for (const auto& [use, ms] : on_path) sum += ms;
    return std::ranges::any_of(graph_.domains, [&](const auto& hosts) {
      return sum >= kLeastGain / 2 * what_if_.StepMs(hosts);
    });
  }

  void AddKind(WorkKind kind) {
    const TimeByUse times = OnPath([&](uint32_t use) { return graph_.uses[use].kind == kind; });
    if (MayGain(times))
      candidates_.push_back(
          {.kind = Advice::Kind::kTime, .fixes = {Fix::OfTime(kind)}, .cause = namer_.Name(times)});
  }

  void AddHostTime() {
    for (const WorkKind kind : {WorkKind::kLaunch, WorkKind::kUntraced, WorkKind::kIdle})
      AddKind(kind);
    std::map<uint32_t, TimeByUse> tasks;
    for (const auto& [use, ms] : on_path_) {
      if (graph_.uses[use].kind == WorkKind::kHostCode) tasks[namer_.TaskOf(use)][use] = ms;
    }
    std::vector<NamedUse> spans;
    for (const auto& [task, times] : tasks) {
      if (MayGain(times)) spans.push_back(namer_.Name(times));
    }
    std::ranges::stable_sort(spans, std::greater(), &NamedUse::time);
    for (const NamedUse& span : std::span(spans).first(std::min(spans.size(), kMostSpans))) {
      const Fix::Kind kind = namer_.IsLoop(span.use) ? Fix::Kind::kSelf : Fix::Kind::kSpan;
      candidates_.push_back(
          {.kind = Advice::Kind::kTime, .fixes = {Fix::OfName(kind, span.name)}, .cause = span});
    }
    const TimeByUse exposed = OnPath([&](uint32_t use) { return IsOnHost(graph_.uses[use].kind); });
    const auto reads = [&](size_t h) { return !graph_.job.hosts[h].graph.longest_read.empty(); };
    if (MayGain(exposed) && std::ranges::any_of(everyone_, reads))
      candidates_.push_back({.kind = Advice::Kind::kSync,
                             .fixes = {{Fix::Kind::kNoSync}},
                             .cause = namer_.Name(exposed)});
  }

  void AddMovingLateness() {
    const bool has_steps = std::ranges::any_of(
        everyone_, [&](size_t h) { return graph_.hosts[h].rows.size() >= kFewestStepsToJudge; });
    if (has_steps && what_if_.peers().Unevenness() >= kLeastGain / 2)
      candidates_.push_back({.kind = Advice::Kind::kMovingLateness, .fixes = {{Fix::Kind::kEven}}});
  }

  void AddOps() {
    for (const SlowOp& op : graph_.job.hosts[everyone_[0]].ops.slow) {
      candidates_.push_back({.kind = Advice::Kind::kOp,
                             .fixes = {Fix::OfName(Fix::Kind::kOp, op.name, op.efficiency)},
                             .cause = {.kind = WorkKind::kCompute, .is_op = true, .name = op.name},
                             .own_ms = op.ms,
                             .usual_ms = op.ms * op.efficiency});
    }
  }

  void AddWaste() {
    std::set<Waste::Kind> kinds;
    for (const size_t h : everyone_) {
      const HostSummary& host = graph_.job.hosts[h];
      const auto steps =
          static_cast<double>(std::max<size_t>(host.steps.Count(host.steps.Measured()), 1));
      for (const auto& [kind, total] : host.ops.waste) {
        if (total.saved_ms / steps >= kLeastGain / 2 * what_if_.StepMs({&h, 1})) kinds.insert(kind);
      }
    }
    for (const Waste::Kind kind : kinds)
      candidates_.push_back({.kind = Advice::Kind::kWaste,
                             .fixes = {Fix::OfWaste(kind)},
                             .cause = {.kind = WorkKind::kCompute, .is_op = true}});
  }

  void AddImbalance() {
    const std::map<uint32_t, double>& stages = what_if_.stage_work();
    if (stages.empty()) return;
    // By role, so that one slow replica of a stage is not taken for a heavy stage.
    std::map<Role, std::vector<double>> by_role;
    double sum = 0;
    for (const auto& [lane, work] : stages) {
      by_role[what_if_.peers().RoleOf(lane)].push_back(work);
      sum += work;
    }
    const double mean = sum / static_cast<double>(stages.size());
    double most = 0;
    for (auto& [role, works] : by_role) most = std::max(most, works[0] = std::ranges::min(works));
    Advice advice{.kind = Advice::Kind::kImbalance,
                  .fixes = {{Fix::Kind::kBalance}},
                  .own_ms = ToMs(most),
                  .usual_ms = ToMs(mean)};
    std::vector<std::pair<double, size_t>> heavy;
    for (const auto& [lane, work] : stages) {
      if (by_role[what_if_.peers().RoleOf(lane)][0] > (mean + most) / 2)
        heavy.emplace_back(work, graph_.lanes[lane].host);
    }
    std::ranges::stable_sort(heavy, std::greater(), [](const auto& each) { return each.first; });
    std::set<size_t> named;
    for (const auto& [work, host] : heavy) {
      if (named.insert(host).second) advice.hosts.push_back(host);
    }
    if (!advice.hosts.empty()) candidates_.push_back(std::move(advice));
  }

  const WhatIf& what_if_;
  const JobGraph& graph_;
  const Namer& namer_;
  const std::vector<size_t> everyone_;
  TimeByUse on_path_;  // Milliseconds a step, in the domain that has the most.
  std::vector<Advice> candidates_;
};

}  // namespace

Candidates SuggestFixes(const WhatIf& what_if, const Namer& namer,
                        std::span<const CriticalPath> paths, bool trusts_pauses) {
  return Suggester(what_if, namer, paths).Suggest(trusts_pauses);
}

void Locate(const JobGraph& graph, const Namer& namer, const Savings& savings, Advice& advice) {
  std::vector<std::vector<double>> saved(graph.hosts.size());
  TimeByUse by_use;
  std::vector<double> sums(graph.uses.size());
  for (uint32_t node = 0; node < graph.size(); ++node) {
    const JobGraph::Node& own = graph.nodes[node];
    for (uint32_t slice = own.first_slice;
         own.row != kNoIndex && slice < graph.nodes[node + 1].first_slice; ++slice) {
      const uint32_t use = graph.slices[slice].use;
      const bool is_exposed = savings.drops_reads && IsOnHost(graph.uses[use].kind);
      const double time = is_exposed ? graph.slices[slice].length : savings.by_slice[slice];
      if (time <= 0) continue;
      saved[own.host].resize(graph.hosts[own.host].rows.size());
      saved[own.host][own.row] += time;
      sums[use] += time;
    }
  }
  for (uint32_t use = 0; use < sums.size(); ++use) {
    if (sums[use] > 0) by_use[use] = sums[use];
  }
  if (advice.kind == Advice::Kind::kMovingLateness || advice.kind == Advice::Kind::kImbalance)
    advice.cause = namer.Name(by_use);
  std::vector<double> means(saved.size());
  std::ranges::transform(saved, means.begin(),
                         [](const auto& rows) { return rows.empty() ? 0 : Mean(rows); });
  if (advice.hosts.empty()) {
    const double least =
        std::ranges::max(means) / (advice.kind == Advice::Kind::kMovingLateness ? 20 : 4);
    std::ranges::copy_if(HostsWithRows(graph), std::back_inserter(advice.hosts),
                         [&](size_t h) { return means[h] >= least; });
    std::ranges::stable_sort(advice.hosts, std::greater(), [&](size_t h) { return means[h]; });
  }
  const std::vector<double>& rows = saved[advice.hosts[0]];
  if (rows.empty()) return;
  const auto worst = std::ranges::max_element(rows);
  advice.example = graph.MomentOf(graph.hosts[advice.hosts[0]].rows[worst - rows.begin()]);
  advice.steps = rows.size();
  advice.steps_affected =
      std::ranges::count_if(rows, [&](double time) { return time >= *worst / 4; });
}

}  // namespace fleetprof
