#include "analysis/clock.h"

#include <algorithm>
#include <map>

#include "base/parallel.h"

namespace fleetprof {
namespace {

using Instances = std::vector<Interval>;

// Pairs the reference's instance i with the other host's instance i + lag.
struct Pairing {
  int64_t lag = 0;
  size_t pairs = 0;
  double difference = 0;  // Between their ends, on the traces' own times.
  double spread = 0;
};

class Matcher {
 public:
  Matcher(const Instances& reference, const Instances& other)
      : reference_(reference), other_(other) {}

  // Pairs instances by their step's number and their position in that step.
  std::optional<Pairing> ByStepNumbers(const Steps& reference_steps,
                                       const Steps& other_steps) const {
    const std::map<int64_t, int64_t> first_of_other = FirstInEachStep(other_, other_steps);
    std::vector<int64_t> lags;
    for (const auto& [number, first] : FirstInEachStep(reference_, reference_steps)) {
      if (const auto found = first_of_other.find(number); found != first_of_other.end()) {
        lags.push_back(found->second - first);
      }
    }
    if (lags.empty()) return std::nullopt;
    std::ranges::sort(lags);
    return At(lags[lags.size() / 2]);
  }

  // Pairs the instances that end together if the other trace's times are `difference` greater.
  std::optional<Pairing> ByTime(double difference) const {
    const double begin =
        std::max<double>(reference_.front().begin + difference, other_.front().begin);
    const double end = std::min<double>(reference_.back().end + difference, other_.back().end);
    if (begin > end) return std::nullopt;
    const size_t middle = NearestEnd(reference_, (begin + end) / 2 - difference);
    const size_t partner = NearestEnd(other_, reference_[middle].end + difference);
    return At(static_cast<int64_t>(partner) - static_cast<int64_t>(middle));
  }

  // Steps vary in length, and only the true pairing cancels that out. A rival must be steadier by
  // more than chance allows, or a perfectly regular job would be paired at random.
  bool IsSteadier(const Pairing& rival, const Pairing& holder, double standard_errors) const {
    constexpr size_t kFewestPairs = 8;
    constexpr double kClockGrain = 1e6;
    if (rival.pairs < std::max(kFewestPairs, std::min(reference_.size(), other_.size()) / 2)) {
      return false;
    }
    // The logarithm of a ratio of two median deviations has an error of about 1.65 / sqrt(n).
    const double samples = std::min({rival.pairs, holder.pairs, kMostSamples});
    const double margin = std::exp(standard_errors * 1.65 / std::sqrt(samples));
    return (rival.spread + kClockGrain) * margin < holder.spread + kClockGrain;
  }

  Pairing At(int64_t lag, size_t samples = kMostSamples) const {
    const int64_t first = std::max<int64_t>(0, -lag);
    const int64_t last = std::min(std::ssize(reference_), std::ssize(other_) - lag);
    if (first >= last) return {.lag = lag};
    const size_t pairs = last - first;
    std::vector<double> differences(std::min(pairs, samples));
    for (size_t sample = 0; sample < differences.size(); ++sample) {
      const size_t i = first + sample * pairs / differences.size();
      differences[sample] = static_cast<double>(other_[i + lag].end - reference_[i].end);
    }
    return {lag, pairs, Median(differences), MedianDeviation(differences)};
  }

 private:
  static constexpr size_t kMostSamples = 256;

  static std::map<int64_t, int64_t> FirstInEachStep(const Instances& instances,
                                                    const Steps& steps) {
    std::map<int64_t, int64_t> first;
    for (size_t i = 0; i < instances.size(); ++i) {
      if (const auto step = steps.At(instances[i].begin)) {
        first.try_emplace(steps.list[*step].number, i);
      }
    }
    return first;
  }

  const Instances& reference_;
  const Instances& other_;
};

// Of the collectives that both hosts have, the one that the reference spends longest in.
std::optional<Matcher> MatchMainCollective(const HostSummary& reference, const HostSummary& other) {
  std::optional<Matcher> matcher;
  double longest = -1;
  for (const auto& [name, instances] : reference.collectives) {
    const auto found = other.collectives.find(name);
    if (found == other.collectives.end()) continue;
    double total = 0;
    for (const Interval& instance : instances) total += static_cast<double>(instance.length());
    if (total > longest) matcher.emplace(instances, found->second);
    longest = std::max(longest, total);
  }
  return matcher;
}

bool RunsBehindLaunches(const HostSummary& host) {
  return host.breakdown && host.breakdown->runs_behind_launches;
}

// How much greater the other trace's times are than the reference's, for one moment.
// `by_wall_clock` is that difference if both wall clocks are right.
std::optional<double> MeasureDifference(const HostSummary& reference, const HostSummary& other,
                                        double by_wall_clock) {
  const std::optional<Matcher> matcher = MatchMainCollective(reference, other);
  if (!matcher) return std::nullopt;

  const bool numbered = reference.steps.numbered && other.steps.numbered;
  const bool anchored = reference.origin_unix_ns && other.origin_unix_ns;
  std::optional<Pairing> best;
  if (numbered) best = matcher->ByStepNumbers(reference.steps, other.steps);
  if (anchored || !numbered) {
    // Step numbers mislead when a host launches steps ahead of running them.
    const bool misleading = RunsBehindLaunches(reference) || RunsBehindLaunches(other);
    const std::optional<Pairing> by_time = matcher->ByTime(by_wall_clock);
    if (by_time && (!best || misleading || matcher->IsSteadier(*by_time, *best, 3))) best = by_time;
  }
  if (!best || best->pairs == 0) return std::nullopt;

  constexpr int64_t kReach = 64;
  Pairing steadiest = *best;
  for (int64_t lag = best->lag - kReach; lag <= best->lag + kReach; ++lag) {
    // A glance rules out nearly every lag.
    constexpr size_t kGlance = 15;
    if (matcher->At(lag, kGlance).spread > steadiest.spread) continue;
    const Pairing rival = matcher->At(lag);
    if (rival.spread < steadiest.spread && matcher->IsSteadier(rival, *best, 6)) steadiest = rival;
  }
  return steadiest.difference;
}

}  // namespace

std::vector<HostClock> AlignClocks(std::span<const HostSummary> hosts) {
  std::vector<HostClock> clocks(hosts.size());
  if (hosts.empty()) return clocks;
  auto reference =
      std::ranges::find_if(hosts, [](const auto& h) { return !h.collectives.empty(); });
  if (reference == hosts.end()) reference = hosts.begin();

  // A trace with no recorded start is taken to have begun with the first that has one.
  int64_t base_ns = 0;
  for (const HostSummary& host : hosts) {
    if (base_ns == 0) base_ns = host.origin_unix_ns.value_or(0);
  }
  const auto origin_of = [&](const HostSummary& host) {
    return static_cast<double>(host.origin_unix_ns.value_or(base_ns) - base_ns) * 1000;
  };

  ParallelFor(hosts.size(), [&](size_t i) {
    const double by_wall_clock = origin_of(*reference) - origin_of(hosts[i]);
    const std::optional<double> difference =
        &hosts[i] == &*reference ? 0 : MeasureDifference(*reference, hosts[i], by_wall_clock);
    clocks[i].shift = -difference.value_or(by_wall_clock);
    if (difference) clocks[i].offset = *difference - by_wall_clock;
  });

  double first_event = HUGE_VAL;
  for (size_t i = 0; i < hosts.size(); ++i) {
    if (hosts[i].events == 0) continue;
    first_event = std::min(first_event, hosts[i].extent.begin + clocks[i].shift);
  }
  for (HostClock& clock : clocks) clock.shift -= std::isinf(first_event) ? 0 : first_event;
  return clocks;
}

}  // namespace fleetprof
