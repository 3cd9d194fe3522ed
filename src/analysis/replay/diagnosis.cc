#include "analysis/replay/diagnosis.h"
#include <algorithm>
#include <numeric>
#include <set>
#include "analysis/replay/critical_path.h"
#include "analysis/replay/slow_steps.h"
#include "analysis/replay/stragglers.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

constexpr size_t kMostTiers = 3;
constexpr size_t kMostSpans = 3;
// A step is slow if it takes this many times the median.
constexpr double kSlowStepFactor = 1.5;

// Of two fixes for one delay, the more telling is named unless the other gains far more.
double Preference(const Advice& advice) {
  if (advice.kind == Advice::Kind::kMovingLateness) return 4;
  if (advice.kind == Advice::Kind::kSync) return 1.5;
  return advice.cause.kind == WorkKind::kInput ? 2.25 : 1;
}

bool IsOnHost(WorkKind kind) {
  return kind == WorkKind::kHostCode || kind == WorkKind::kUntraced || kind == WorkKind::kLaunch;
}

class Diagnostician {
 public:
  Diagnostician(const WhatIf& what_if, bool trusts_pauses)
      : what_if_(what_if),
        graph_(what_if.graph()),
        namer_(graph_),
        everyone_(HostsWithRows(graph_)),
        trusts_pauses_(trusts_pauses),
        paths_(FindCriticalPaths(graph_)),
        after_taken_(graph_) {
    for (const CriticalPath& path : paths_) {
      TimeByUse own;
      for (const PathPart& part : path.parts)
        own[part.use] += ToMs(part.length) / static_cast<double>(path.rows);
      for (const auto& [use, ms] : own) on_path_[use] = std::max(on_path_[use], ms);
    }
  }

  // What can simply be removed comes first, then what sets hosts apart, then what all of them
  // share.
  Diagnosis Run() && {
    for (const WorkKind kind : {WorkKind::kCompile, WorkKind::kGc, WorkKind::kCheckpoint})
      AddKind(kind);
    TakeBest();
    TakeStragglers();
    AddImbalance();
    TakeBest();
    for (const WorkKind kind :
         {WorkKind::kInput, WorkKind::kCollective, WorkKind::kTransfer, WorkKind::kCopy})
      AddKind(kind);
    if (trusts_pauses_) AddHostTime();
    AddMovingLateness();
    AddOps();
    TakeBest();
    TakeSlowSteps();
    for (Advice& advice : found_.advice) NameWhoIsWaitedFor(advice);
    std::ranges::stable_sort(found_.advice, std::greater(), &Advice::gain_ms);
    std::ranges::stable_sort(found_.stragglers, std::greater(), &Straggler::lost_ms);
    return std::move(found_);
  }

 private:
  Savings SavingsOf(std::span<const Fix> fixes) const {
    absl::StatusOr<Savings> savings = what_if_.SavingsOf(fixes);
    return savings.ok() ? *std::move(savings) : Savings(graph_);
  }
  const std::vector<size_t>& DomainOf(size_t host) const {
    return graph_.domains[graph_.hosts[host].domain];
  }
  double LeastMs(std::span<const size_t> hosts) const {
    return kLeastGain * what_if_.StepMs(hosts);
  }

  // Those whose steps it could shorten.
  std::vector<size_t> Beneficiaries(const Advice& advice) const {
    std::set<uint32_t> domains;
    for (const size_t host : advice.hosts) domains.insert(graph_.hosts[host].domain);
    return domains.size() == 1 ? graph_.domains[*domains.begin()] : everyone_;
  }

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
    return std::ranges::any_of(graph_.domains,
                               [&](const auto& hosts) { return sum >= LeastMs(hosts) / 2; });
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
    for (const SlowOp& op : graph_.job.hosts[everyone_[0]].slow_ops) {
      candidates_.push_back({.kind = Advice::Kind::kOp,
                             .fixes = {Fix::OfName(Fix::Kind::kOp, op.name, op.efficiency)},
                             .cause = {.kind = WorkKind::kCompute, .is_op = true, .name = op.name},
                             .own_ms = op.ms,
                             .usual_ms = op.ms * op.efficiency});
    }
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

  // Fills in where the time that it saves lies: on which hosts, in which steps, and in what.
  void Locate(Advice& advice, const Savings& savings) const {
    std::vector<std::vector<double>> saved(graph_.hosts.size());
    TimeByUse by_use;
    std::vector<double> sums(graph_.uses.size());
    for (uint32_t node = 0; node < graph_.size(); ++node) {
      const JobGraph::Node& own = graph_.nodes[node];
      for (uint32_t slice = own.first_slice;
           own.row != kNoIndex && slice < graph_.nodes[node + 1].first_slice; ++slice) {
        const uint32_t use = graph_.slices[slice].use;
        const bool is_exposed = savings.drops_reads && IsOnHost(graph_.uses[use].kind);
        const double time = is_exposed ? graph_.slices[slice].length : savings.by_slice[slice];
        if (time <= 0) continue;
        saved[own.host].resize(graph_.hosts[own.host].rows.size());
        saved[own.host][own.row] += time;
        sums[use] += time;
      }
    }
    for (uint32_t use = 0; use < sums.size(); ++use) {
      if (sums[use] > 0) by_use[use] = sums[use];
    }
    if (advice.kind == Advice::Kind::kMovingLateness || advice.kind == Advice::Kind::kImbalance)
      advice.cause = namer_.Name(by_use);
    std::vector<double> means(saved.size());
    std::ranges::transform(saved, means.begin(),
                           [](const auto& rows) { return rows.empty() ? 0 : Mean(rows); });
    if (advice.hosts.empty()) {
      const double least =
          std::ranges::max(means) / (advice.kind == Advice::Kind::kMovingLateness ? 20 : 4);
      std::ranges::copy_if(everyone_, std::back_inserter(advice.hosts),
                           [&](size_t h) { return means[h] >= least; });
      std::ranges::stable_sort(advice.hosts, std::greater(), [&](size_t h) { return means[h]; });
    }
    const std::vector<double>& rows = saved[advice.hosts[0]];
    if (rows.empty()) return;
    const auto worst = std::ranges::max_element(rows);
    advice.example = graph_.MomentOf(graph_.hosts[advice.hosts[0]].rows[worst - rows.begin()]);
    advice.steps = rows.size();
    advice.steps_affected =
        std::ranges::count_if(rows, [&](double time) { return time >= *worst / 4; });
  }

  // Takes the fix if it adds enough to those taken. Its `gain_ms` is what it gains by itself.
  bool Take(Advice advice, Savings savings, Replay alone) {
    const std::vector<size_t> hosts = Beneficiaries(advice);
    if (taken_) savings.Add(*taken_);
    Replay replay = taken_ ? Replay(graph_, savings) : std::move(alone);
    const double added_ms = what_if_.GainMs(replay, hosts) - what_if_.GainMs(after_taken_, hosts);
    advice.gain_ms = advice.is_masked ? added_ms : std::min(advice.gain_ms, added_ms);
    advice.step_ms = what_if_.StepMs(hosts);
    if (advice.gain_ms < LeastMs(hosts)) return false;
    taken_ = std::move(savings);
    after_taken_ = std::move(replay);
    found_.advice.push_back(std::move(advice));
    return true;
  }

  void TakeBest() {
    std::vector<std::optional<Replay>> replays(candidates_.size());
    ParallelFor(candidates_.size(), [&](size_t i) {
      Advice& advice = candidates_[i];
      const Savings savings = SavingsOf(advice.fixes);
      const Replay& replay = replays[i].emplace(graph_, savings);
      const auto gains = [&](const auto& hosts) {
        return what_if_.GainMs(replay, hosts) >= LeastMs(hosts);
      };
      if (std::ranges::none_of(graph_.domains, gains)) return;
      Locate(advice, savings);
      advice.gain_ms = what_if_.GainMs(replay, Beneficiaries(advice));
    });
    std::vector<size_t> order(candidates_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
      return candidates_[i].gain_ms * Preference(candidates_[i]);
    });
    for (const size_t i : order) {
      const Advice& advice = candidates_[i];
      const bool stays_put = advice.kind == Advice::Kind::kMovingLateness &&
                             advice.hosts.size() == 1 && advice.steps_affected == 1;
      if (!stays_put && advice.gain_ms >= LeastMs(Beneficiaries(advice)))
        Take(advice, SavingsOf(advice.fixes), *std::move(replays[i]));
    }
    candidates_.clear();
  }

  std::vector<Fix> FixesOf(std::span<const SlowHost> slow) const {
    std::vector<Fix> fixes;
    for (const SlowHost& each : slow)
      fixes.push_back(Fix::OfName(Fix::Kind::kHost, graph_.job.hosts[each.host].name));
    return fixes;
  }

  // Hosts that are about as slow hide each other, as in a slow slice or rack, and are one finding.
  void TakeStragglers() {
    std::vector<SlowHost> rest = FindSlowHosts(graph_, what_if_.peers());
    for (size_t tiers = 0; tiers < kMostTiers && !rest.empty(); ++tiers) {
      const SlowHost worst = rest.front();
      const auto others = std::ranges::stable_partition(rest, [&](const SlowHost& each) {
        return graph_.hosts[each.host].domain == graph_.hosts[worst.host].domain &&
               each.is_occasional == worst.is_occasional && each.excess_ms >= worst.excess_ms / 2;
      });
      TakeTier({rest.begin(), others.begin()});
      rest.erase(rest.begin(), others.begin());
    }
  }

  void TakeTier(std::span<const SlowHost> tier) {
    const SlowHost& worst = tier.front();
    const std::vector<size_t>& domain = DomainOf(worst.host);
    Advice advice{
        .kind = worst.is_occasional ? Advice::Kind::kOccasionalStraggler : Advice::Kind::kStraggler,
        .fixes = FixesOf(tier),
        .example = worst.example,
        .steps_affected = worst.steps_late,
        .steps = worst.steps};
    for (const SlowHost& each : tier) advice.hosts.push_back(each.host);
    const Savings savings = SavingsOf(advice.fixes);
    advice.cause = CauseOf(worst, what_if_, namer_, savings);
    Replay alone(graph_, savings);
    advice.gain_ms = what_if_.GainMs(alone, domain);
    advice.is_masked = advice.gain_ms < LeastMs(domain);
    if (!Take(advice, savings, std::move(alone)) || worst.is_occasional) return;
    for (const SlowHost& each : tier) {
      double lost_ms = std::min(found_.advice.back().gain_ms, each.excess_ms);
      if (tier.size() == 1) lost_ms = found_.advice.back().gain_ms;
      found_.stragglers.push_back(
          DescribeStraggler(each, what_if_, CauseOf(each, what_if_, namer_, savings), lost_ms));
    }
  }

  // In a job of equal hosts one is still last, and a reader would think that it is at fault.
  void NameWhoIsWaitedFor(Advice& advice) const {
    constexpr double kNearlyAll = 0.9;
    const bool is_hosts = IsOnHost(advice.cause.kind) || advice.cause.kind == WorkKind::kInput;
    if (advice.kind != Advice::Kind::kTime || !is_hosts || advice.hosts.size() < 2 ||
        !found_.stragglers.empty())
      return;
    std::vector<double> by_host(graph_.hosts.size());
    double sum = 0;
    for (const PathPart& part : paths_[graph_.hosts[advice.hosts[0]].domain].parts) {
      if (graph_.uses[part.use].kind != advice.cause.kind) continue;
      by_host[part.host] += part.length;
      sum += part.length;
    }
    const auto last =
        std::ranges::find_if(advice.hosts, [&](size_t h) { return by_host[h] > kNearlyAll * sum; });
    if (last == advice.hosts.end()) return;
    std::rotate(advice.hosts.begin(), last, last + 1);
    const Fix fix = Fix::OfName(Fix::Kind::kHost, graph_.job.hosts[advice.hosts[0]].name);
    if (const absl::StatusOr<Savings> savings = what_if_.SavingsOf({&fix, 1}); savings.ok())
      advice.first_alone_ms = what_if_.GainMs(Replay(graph_, *savings), DomainOf(advice.hosts[0]));
  }

  // Those that would still be slow with all else fixed.
  void TakeSlowSteps() {
    const size_t host = everyone_[0];
    const std::vector<double>& lengths = after_taken_.StepsMs(host);
    if (lengths.size() < kFewestStepsToJudge) return;
    Advice advice{.kind = Advice::Kind::kSlowSteps,
                  .step_ms = what_if_.StepMs(DomainOf(host)),
                  .hosts = {host},
                  .steps = lengths.size()};
    const double usual_ms = Median(lengths);
    for (const double length : lengths) {
      if (length < kSlowStepFactor * usual_ms) continue;
      advice.gain_ms += (length - usual_ms) / static_cast<double>(lengths.size());
      ++advice.steps_affected;
    }
    // Steps that follow a stall may be quick, as hosts catch up with each other.
    advice.gain_ms = std::min(advice.gain_ms, Mean(lengths) - usual_ms);
    if (advice.gain_ms < LeastMs(DomainOf(host))) return;
    const JobGraph::Row& slowest =
        graph_.hosts[host].rows[std::ranges::max_element(lengths) - lengths.begin()];
    const StepExplanation why = *ExplainSteps(graph_, namer_, {slowest.number, slowest.number});
    if (why.causes.empty()) return;
    // What is left of a stall once its cause is fixed is that cause's aftermath.
    const auto has_that_cause = [&](const Advice& taken) {
      return taken.cause.use == why.causes[0].cause.use;
    };
    if (std::ranges::any_of(found_.advice, has_that_cause)) return;
    advice.hosts = why.causes[0].hosts;
    advice.cause = why.causes[0].cause;
    advice.example = graph_.MomentOf(slowest);
    advice.own_ms = why.step_ms;
    advice.usual_ms = why.typical_ms;
    advice.slowest_step = slowest.number;
    found_.advice.push_back(std::move(advice));
  }

  const WhatIf& what_if_;
  const JobGraph& graph_;
  const Namer namer_;
  const std::vector<size_t> everyone_;
  const bool trusts_pauses_;
  const std::vector<CriticalPath> paths_;
  TimeByUse on_path_;  // Milliseconds a step, in the domain that has the most.
  std::vector<Advice> candidates_;
  std::optional<Savings> taken_;
  Replay after_taken_;
  Diagnosis found_;
};

}  // namespace

Diagnosis Diagnose(const WhatIf& what_if, bool trusts_pauses) {
  if (what_if.graph().domains.empty()) return {};
  return Diagnostician(what_if, trusts_pauses).Run();
}

}  // namespace fleetprof
