#include "analysis/replay/stragglers.h"
#include <algorithm>
#include <map>

namespace fleetprof {
namespace {

// Shares of a step. A straggler is late by the first in most steps, and by the second as a rule.
constexpr double kLate = 0.01;
constexpr double kUsuallyLate = 0.02;
constexpr double kClearlyLate = 0.1;
constexpr double kMostSteps = 0.75;
// Its lateness stands this many standard errors above the noise.
constexpr double kLeastCertainty = 4;
// How often noise is that large.
constexpr double kDoubt = 3e-5;
// An occasional one has this share of all that its peers are ever clearly late by.
constexpr double kLeastBlame = 0.8;

std::vector<double> Known(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

size_t CountAbove(std::span<const double> values, double limit) {
  return std::ranges::count_if(values, [&](double value) { return value > limit; });
}

double ClearExcess(std::span<const double> excess, double step) {
  double sum = 0;
  for (const double each : excess) sum += each > kClearlyLate * step ? each : 0;
  return sum;
}

// One or two steps show no noise, so they must show a large difference.
bool IsConsistent(const std::vector<double>& excess, double step) {
  if (excess.size() < kFewestStepsToJudge) return std::ranges::min(excess) >= kClearlyLate * step;
  const double usual = Median(excess);
  return usual >= kUsuallyLate * step &&
         static_cast<double>(CountAbove(excess, kLate * step)) >=
             kMostSteps * static_cast<double>(excess.size()) &&
         usual >= kLeastCertainty * MedianError(MedianDeviation(excess), excess.size());
}

// Student's test, which allows for how little a few steps tell of their noise.
bool IsBeyondDoubt(const std::vector<double>& excess) {
  if (excess.size() < kFewestStepsToJudge) return false;
  const double mean = Mean(excess);
  double squares = 0;
  for (const double each : excess) squares += (each - mean) * (each - mean);
  const auto count = static_cast<double>(excess.size());
  return mean > StudentQuantile(count - 1, kDoubt) * std::sqrt(squares / (count - 1) / count);
}

// By host, how much its slowest lane in the set is ever clearly late by.
std::map<size_t, double> ClearExcessByHost(const JobGraph& graph, const Peers& peers,
                                           const Peers::Set& set) {
  const bool has_one_host =
      graph.lanes[set.lanes.front()].host == graph.lanes[set.lanes.back()].host;
  std::map<size_t, double> sums;
  for (const uint32_t lane : set.lanes) {
    double& sum = sums[has_one_host ? lane : graph.lanes[lane].host];
    sum = std::max(sum, ClearExcess(peers.ExcessOf(lane), set.step));
  }
  return sums;
}

std::vector<const HostSummary*> PunctualHosts(const JobGraph& graph, const Peers::Set& set,
                                              size_t late) {
  std::vector<const HostSummary*> hosts;
  for (const uint32_t lane : set.punctual) {
    const HostSummary* host = &graph.job.hosts[graph.lanes[lane].host];
    if (graph.lanes[lane].host != late && (hosts.empty() || hosts.back() != host))
      hosts.push_back(host);
  }
  return hosts;
}

// Empty if the host is slow as a whole.
std::vector<std::string> SlowDevices(const JobGraph& graph, const SlowHost& slow) {
  std::vector<uint32_t> lanes = slow.lanes;
  std::ranges::sort(lanes);
  std::vector<std::string> names;
  for (const uint32_t lane : lanes) {
    if (names.emplace_back(graph.NameOfLane(lane)).empty()) return {};
  }
  return names.size() < graph.job.hosts[slow.host].unit_names.size() ? names
                                                                     : std::vector<std::string>();
}

std::vector<Cause> DifferencesOf(const SlowHost& slow, const WhatIf& what_if) {
  const JobGraph& graph = what_if.graph();
  const HostSummary& host = graph.job.hosts[slow.host];
  if (!SlowDevices(graph, slow).empty())
    return CompareWithOtherUnits(host, graph.lanes[slow.lanes[0]].unit);
  return CompareWithPeers(host,
                          PunctualHosts(graph, *what_if.peers().SetOf(slow.lanes[0]), slow.host));
}

}  // namespace

std::vector<SlowHost> FindSlowHosts(const JobGraph& graph, const Peers& peers) {
  std::map<size_t, SlowHost> by_host;
  for (const Peers::Set& set : peers.sets()) {
    if (set.punctual.size() == set.lanes.size()) continue;
    double all_clear = 0;
    for (const auto& [host, sum] : ClearExcessByHost(graph, peers, set)) all_clear += sum;
    for (const uint32_t lane : set.lanes) {
      if (!peers.IsSlow(lane) || graph.lanes[lane].kind == HostGraph::Lane::Kind::kProducer)
        continue;
      const std::vector<double> by_row = peers.ExcessOf(lane);
      const std::vector<double> excess = Known(by_row);
      const bool is_consistent = IsConsistent(excess, set.step);
      const size_t late = CountAbove(excess, (is_consistent ? kLate : kClearlyLate) * set.step);
      if (!is_consistent && (late < 2 || ClearExcess(excess, set.step) < kLeastBlame * all_clear))
        continue;
      const double shown = is_consistent ? Median(excess) : std::ranges::max(excess);
      const size_t row =
          std::ranges::min_element(
              by_row, {},
              [&](double each) { return std::isnan(each) ? HUGE_VAL : std::abs(each - shown); }) -
          by_row.begin();
      const size_t host = graph.lanes[lane].host;
      SlowHost found{host,
                     {lane},
                     !is_consistent,
                     IsBeyondDoubt(excess),
                     ToMs(Mean(excess)),
                     late,
                     excess.size(),
                     graph.MomentOf(graph.hosts[host].rows[row])};
      const auto [entry, is_new] = by_host.try_emplace(host, found);
      if (is_new) continue;
      if (found.excess_ms > entry->second.excess_ms) std::swap(found, entry->second);
      std::ranges::copy(found.lanes, std::back_inserter(entry->second.lanes));
    }
  }
  std::vector<SlowHost> slow;
  slow.reserve(by_host.size());
  for (auto& [host, each] : by_host) slow.push_back(std::move(each));
  std::ranges::stable_sort(slow, std::greater(), &SlowHost::excess_ms);
  return slow;
}

NamedUse CauseOf(const SlowHost& slow, const WhatIf& what_if, const Namer& namer,
                 const Savings& savings) {
  const JobGraph& graph = what_if.graph();
  TimeByUse saved;
  graph.ForEachSlice(slow.lanes[0], [&](uint32_t, uint32_t slice) {
    saved[graph.slices[slice].use] +=
        ToMs(savings.by_slice[slice]) / static_cast<double>(slow.steps);
  });
  NamedUse cause = namer.Name(saved);
  if (!cause.is_op || !cause.name.empty()) return cause;
  // The graph sums small ops, but the host's totals name them.
  for (const Cause& each : DifferencesOf(slow, what_if)) {
    if (each.contributor.place != Contributor::Place::kOp || each.ExcessMs() <= 0) continue;
    std::tie(cause.name, cause.time) = std::pair(each.contributor.name, each.ExcessMs());
    break;
  }
  return cause;
}

Straggler DescribeStraggler(const SlowHost& slow, const WhatIf& what_if, const NamedUse& cause,
                            double lost_ms) {
  const JobGraph& graph = what_if.graph();
  Straggler straggler{
      .host = graph.job.hosts[slow.host].name,
      .devices = SlowDevices(graph, slow),
      .lost_ms = lost_ms,
      .late_share = static_cast<double>(slow.steps_late) / static_cast<double>(slow.steps),
      .differences = DifferencesOf(slow, what_if),
      .example = slow.example};
  if (cause.name.empty()) return straggler;
  // Its excess includes that of the spans inside it, which self times do not.
  const auto named = std::ranges::find(straggler.differences, cause.name,
                                       [](const Cause& each) { return each.contributor.name; });
  const bool is_listed = named != straggler.differences.end();
  const double peers_ms = is_listed ? named->peers_ms : 0;
  const Contributor::Place place =
      cause.is_op ? Contributor::Place::kOp : Contributor::Place::kStepThread;
  straggler.cause = {
      is_listed ? named->contributor : Contributor{place, cause.name, Activity::kOther},
      peers_ms + cause.time, peers_ms};
  if (is_listed) straggler.differences.erase(named);
  straggler.differences.push_back(*straggler.cause);
  std::ranges::stable_sort(straggler.differences, std::greater(), &Cause::ExcessMs);
  return straggler;
}

}  // namespace fleetprof
