#include "analysis/replay/diagnosis.h"
#include <algorithm>
#include <numeric>
#include <set>
#include "analysis/replay/candidates.h"
#include "analysis/replay/critical_path.h"
#include "analysis/replay/slow_steps.h"
#include "analysis/replay/stragglers.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

constexpr size_t kMostTiers = 3;

// A step is slow if it takes this many times the median.
constexpr double kSlowStepFactor = 1.5;

// Of two fixes for one delay, the more telling is named unless the other gains far more.
double Preference(const Advice& advice) {
  if (advice.kind == Advice::Kind::kMovingLateness) return 4;
  if (advice.kind == Advice::Kind::kSync) return 1.5;
  return advice.cause.kind == WorkKind::kInput ? 2.25 : 1;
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
        after_taken_(graph_) {}

  // What can simply be removed comes first, then what sets hosts apart, then waste in the program,
  // then what all of them share.
  Diagnosis Run() && {
    Candidates candidates = SuggestFixes(what_if_, namer_, paths_, trusts_pauses_);
    TakeBest(candidates.removable);
    TakeStragglers();
    TakeBest(candidates.between_roles);
    TakeBest(candidates.waste);
    TakeBest(candidates.shared);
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

  // A straggler that is quicker at other things is made typical with some of its cause left.
  bool RepeatsStraggler(const Advice& advice) const {
    return std::ranges::any_of(found_.advice, [&](const Advice& taken) {
      const auto is_named = [&](size_t host) { return std::ranges::count(taken.hosts, host) > 0; };
      return taken.kind == Advice::Kind::kStraggler && advice.kind == Advice::Kind::kTime &&
             taken.cause.use == advice.cause.use &&
             taken.hosts.size() < DomainOf(taken.hosts[0]).size() &&
             std::ranges::all_of(advice.hosts, is_named);
    });
  }

  void TakeBest(std::span<Advice> candidates) {
    std::vector<std::optional<Replay>> replays(candidates.size());
    ParallelFor(candidates.size(), [&](size_t i) {
      Advice& advice = candidates[i];
      Savings savings = SavingsOf(advice.fixes);
      const Replay& replay = replays[i].emplace(graph_, savings);
      const auto gains = [&](const auto& hosts) {
        return what_if_.GainMs(replay, hosts) >= LeastMs(hosts);
      };
      if (std::ranges::none_of(graph_.domains, gains)) return;
      if (taken_) savings.Subtract(*taken_);
      Locate(graph_, namer_, savings, advice);
      advice.gain_ms = what_if_.GainMs(replay, Beneficiaries(advice));
    });
    std::vector<size_t> order(candidates.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
      return candidates[i].gain_ms * Preference(candidates[i]);
    });
    for (const size_t i : order) {
      const Advice& advice = candidates[i];
      const bool stays_put = advice.kind == Advice::Kind::kMovingLateness &&
                             advice.hosts.size() == 1 && advice.steps_affected == 1;
      if (!stays_put && !RepeatsStraggler(advice) &&
          advice.gain_ms >= LeastMs(Beneficiaries(advice)))
        Take(advice, SavingsOf(advice.fixes), *std::move(replays[i]));
    }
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
    // One that costs nothing today can wait for the next capture, if this one leaves a doubt.
    if (advice.is_masked && !worst.is_beyond_doubt) return;
    if (!Take(advice, savings, std::move(alone)) || worst.is_occasional) return;
    for (const SlowHost& each : tier) {
      const double lost_ms =
          std::min(found_.advice.back().gain_ms, tier.size() == 1 ? HUGE_VAL : each.excess_ms);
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
