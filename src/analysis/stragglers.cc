#include "analysis/stragglers.h"

#include <algorithm>

#include "analysis/numbers.h"

namespace fleetprof {
namespace {

// A straggler is late by this share of a step, in this share of the steps.
constexpr double kLeastLateness = 0.02;
constexpr double kLeastLateShare = 0.75;
// And its lateness stands this many standard errors above the noise.
constexpr double kLeastCertainty = 4;

// The median of `sorted` with one occurrence of `own` left out.
double MedianOfOthers(const std::vector<double>& sorted, double own) {
  const size_t skipped = std::ranges::lower_bound(sorted, own) - sorted.begin();
  const auto at = [&](size_t i) { return sorted[i < skipped ? i : i + 1]; };
  const size_t others = sorted.size() - 1;
  return (at((others - 1) / 2) + at(others / 2)) / 2;
}

// By host and step: how much less it waits than is typical of the others.
std::vector<std::vector<double>> Lateness(const Waiting& waiting) {
  std::vector<std::vector<double>> lateness(waiting.hosts.size());
  for (const Waiting::SharedStep& step : waiting.steps) {
    std::vector<double> sorted = step.wait_ms;
    std::ranges::sort(sorted);
    for (size_t h = 0; h < lateness.size(); ++h) {
      lateness[h].push_back(MedianOfOthers(sorted, step.wait_ms[h]) - step.wait_ms[h]);
    }
  }
  return lateness;
}

double LateShare(const std::vector<double>& lateness, double step_ms) {
  const auto is_late = [&](double ms) { return ms > kLeastLateness / 2 * step_ms; };
  return static_cast<double>(std::ranges::count_if(lateness, is_late)) / lateness.size();
}

bool IsConsistentlyLate(const std::vector<double>& lateness, double step_ms) {
  const double usual = Median(lateness);
  // The standard error of a median, for normal noise.
  const double error = 1.86 * MedianDeviation(lateness) / std::sqrt(lateness.size());
  return usual >= kLeastLateness * step_ms && usual >= kLeastCertainty * error &&
         LateShare(lateness, step_ms) >= kLeastLateShare;
}

using Peers = std::vector<const HostSummary*>;

double ExcessOver(const Peers& peers, const Suspect& suspect, double own_ms) {
  // A sample of the peers gives their median closely enough.
  constexpr size_t kMostPeers = 32;
  std::vector<double> usual(std::min(peers.size(), kMostPeers));
  for (size_t i = 0; i < usual.size(); ++i) {
    const auto& suspects = peers[i * peers.size() / usual.size()]->self_times.suspects;
    if (const auto found = suspects.find(suspect); found != suspects.end())
      usual[i] = found->second;
  }
  return own_ms - Median(usual);
}

std::optional<Cause> FindCause(const HostSummary& late, const Peers& peers, double lateness_ms) {
  using Place = Suspect::Place;
  std::map<Place, Cause> worst;
  std::optional<Cause> worst_input;
  double ops_excess = 0;
  for (const auto& [suspect, ms] : late.self_times.suspects) {
    const double excess = ExcessOver(peers, suspect, ms);
    if (suspect.place == Place::kOp) ops_excess += excess;
    // Background work that is far longer than the delay runs beside the step, not in its way.
    if (suspect.place == Place::kOtherThread && excess > 2 * lateness_ms) continue;
    if (excess > worst[suspect.place].excess_ms) worst[suspect.place] = {suspect.name, excess};
    if (suspect.activity == Activity::kInput && (!worst_input || excess > worst_input->excess_ms)) {
      worst_input = {suspect.name, excess};
    }
  }

  const Cause& span = worst[Place::kStepThread];
  const Cause& op = worst[Place::kOp];
  const double enough = lateness_ms / 2;
  if (worst_input && worst_input->excess_ms >= enough) return worst_input;
  // A slow device spreads the delay over many ops, and the step's thread merely waits for them.
  if (ops_excess >= enough && op.excess_ms > 0) return op;
  if (span.excess_ms >= enough / 2) return span;
  for (const Place place : {Place::kOp, Place::kPythonFunction, Place::kOtherThread}) {
    if (worst[place].excess_ms >= enough) return worst[place];
  }
  return std::nullopt;
}

}  // namespace

std::vector<Straggler> FindStragglers(std::span<const HostSummary> hosts, const Waiting& waiting) {
  if (waiting.steps.size() < kFewestStepsToJudge) return {};
  std::vector<double> lengths;
  lengths.reserve(waiting.steps.size());
  for (const Waiting::SharedStep& step : waiting.steps)
    lengths.push_back(ToMs(step.end - step.begin));
  const double step_ms = Median(lengths);

  const std::vector<std::vector<double>> lateness = Lateness(waiting);
  std::vector<size_t> late;
  Peers peers;
  // By step, the wait of the last host to arrive among those that are on time.
  std::vector<double> least_wait(waiting.steps.size(), HUGE_VAL);
  for (size_t h = 0; h < lateness.size(); ++h) {
    if (IsConsistentlyLate(lateness[h], step_ms)) {
      late.push_back(h);
      continue;
    }
    peers.push_back(&hosts[waiting.hosts[h]]);
    for (size_t s = 0; s < least_wait.size(); ++s) {
      least_wait[s] = std::min(least_wait[s], waiting.steps[s].wait_ms[h]);
    }
  }
  if (peers.empty()) return {};

  std::vector<Straggler> stragglers;
  for (const size_t h : late) {
    const double usual = Median(lateness[h]);
    std::vector<double> lost;
    size_t example = 0;
    for (size_t s = 0; s < least_wait.size(); ++s) {
      lost.push_back(std::max(least_wait[s] - waiting.steps[s].wait_ms[h], 0.0));
      if (std::abs(lateness[h][s] - usual) < std::abs(lateness[h][example] - usual)) example = s;
    }
    if (Mean(lost) < kLeastLateness / 2 * step_ms) continue;
    const HostSummary& host = hosts[waiting.hosts[h]];
    stragglers.push_back({.host = host.name,
                          .lost_ms = Mean(lost),
                          .late_share = LateShare(lateness[h], step_ms),
                          .cause = FindCause(host, peers, Mean(lost)),
                          .example_begin = waiting.steps[example].begin,
                          .example_end = waiting.steps[example].end});
  }
  std::ranges::stable_sort(stragglers, std::greater(), &Straggler::lost_ms);
  return stragglers;
}

}  // namespace fleetprof
