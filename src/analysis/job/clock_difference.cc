#include "analysis/job/clock_difference.h"

#include <algorithm>
#include <map>

#include "model/numbers.h"

namespace fleetprof {
namespace {

constexpr double kClockGrain = 1e6;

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

  int64_t FewerInstances() const { return std::min(std::ssize(reference_), std::ssize(other_)); }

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
    if (rival.pairs < std::max(kFewestPairs, std::min(reference_.size(), other_.size()) / 2)) {
      return false;
    }
    // The logarithm of a ratio of two median deviations has an error of about 1.65 / sqrt(n).
    const double samples = std::min({rival.pairs, holder.pairs, kMostSamples});
    const double margin = std::exp(standard_errors * 1.65 / std::sqrt(samples));
    return (rival.spread + kClockGrain) * margin < holder.spread + kClockGrain;
  }

  Pairing At(int64_t lag, size_t samples = kMostSamples) const {
    const std::vector<double> differences =
        Sample(lag, samples, [&](size_t i) { return other_[i + lag].end - reference_[i].end; });
    if (differences.empty()) return {.lag = lag};
    return {lag, static_cast<size_t>(Paired(lag).length()), Median(differences),
            MedianDeviation(differences)};
  }

  // The usual length of the shorter of two paired calls, which is the transfer itself.
  double TransferTime(const Pairing& pairing) const {
    return Median(Sample(pairing.lag, kMostSamples, [&](size_t i) {
      return std::min(reference_[i].length(), other_[i + pairing.lag].length());
    }));
  }

  // Members of one group share each other's delays. Those of two groups only keep a similar pace.
  bool ShareAGroup(const Pairing& pairing) const {
    const double unevenness = MedianDeviation(Sample(pairing.lag, kMostSamples, [&](size_t i) {
      return reference_[i].end - reference_[i - (i > 0)].end;
    }));
    return pairing.spread <= kClockGrain + std::min(unevenness / 3, TransferTime(pairing) / 4);
  }

 private:
  static constexpr size_t kMostSamples = 256;

  // The indexes of the reference's instances that have a partner.
  Interval Paired(int64_t lag) const {
    return {std::max<int64_t>(0, -lag), std::min(std::ssize(reference_), std::ssize(other_) - lag)};
  }

  template <typename Measure>
  std::vector<double> Sample(int64_t lag, size_t most, const Measure& measure) const {
    const Interval paired = Paired(lag);
    std::vector<double> values(std::clamp<int64_t>(paired.length(), 0, most));
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = static_cast<double>(measure(paired.begin + i * paired.length() / values.size()));
    }
    return values;
  }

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

bool RunsBehindLaunches(const HostSummary& host) {
  return host.breakdown && host.breakdown->runs_behind_launches;
}

std::optional<Pairing> BestPairing(const Matcher& matcher, const HostSummary& reference,
                                   const HostSummary& other, double by_wall_clock) {
  const bool numbered = reference.steps.numbered && other.steps.numbered;
  const bool anchored = reference.origin_unix_ns && other.origin_unix_ns;
  std::optional<Pairing> best;
  if (numbered) best = matcher.ByStepNumbers(reference.steps, other.steps);
  if (anchored || !numbered) {
    // Step numbers mislead when a host launches steps ahead of running them.
    const bool misleading = RunsBehindLaunches(reference) || RunsBehindLaunches(other);
    const std::optional<Pairing> by_time = matcher.ByTime(by_wall_clock);
    if (by_time && (!best || misleading || matcher.IsSteadier(*by_time, *best, 3))) best = by_time;
  }
  if (!best || best->pairs == 0) return std::nullopt;

  // With no numbers to go by, a clock that is seconds off puts the true pairing far away.
  constexpr int64_t kLeastReach = 64;
  const int64_t reach = numbered ? kLeastReach : std::max(kLeastReach, matcher.FewerInstances());
  Pairing steadiest = *best;
  for (int64_t lag = best->lag - reach; lag <= best->lag + reach; ++lag) {
    // A glance rules out nearly every lag.
    constexpr size_t kGlance = 15;
    if (steadiest.spread <= kClockGrain) break;
    if (matcher.At(lag, kGlance).spread > steadiest.spread) continue;
    const Pairing rival = matcher.At(lag);
    if (rival.spread < steadiest.spread && matcher.IsSteadier(rival, *best, 6)) steadiest = rival;
  }
  return steadiest;
}

// Members of a collective leave it a little apart, and always in much the same order. No number of
// calls averages that out, so their scatter counts in full.
ClockDifference DifferenceOf(const Matcher& matcher, const Pairing& pairing, bool ends_together) {
  constexpr double kDeviationToSigma = 1.48;
  constexpr size_t kFewestForScatter = 5;
  double uncertainty = kClockGrain + kDeviationToSigma * pairing.spread +
                       2 * MedianError(pairing.spread, pairing.pairs);
  if (!ends_together || pairing.pairs < kFewestForScatter) {
    uncertainty += matcher.TransferTime(pairing);
  }
  return {pairing.difference, uncertainty, pairing.pairs};
}

struct Shared {
  const Collective* reference;
  const Collective* other;
};

// The most telling first: those that end together, over the whole job, and take the most time.
std::vector<Shared> SharedCollectives(const HostSummary& reference, const HostSummary& other) {
  std::vector<std::pair<std::tuple<bool, bool, double>, Shared>> ranked;
  for (const auto& [id, collective] : reference.collectives) {
    const auto found = other.collectives.find(id);
    if (found == other.collectives.end()) continue;
    double total = 0;
    for (const Interval& call : collective.by_unit.begin()->second.blocked) {
      total += static_cast<double>(call.length());
    }
    ranked.push_back({{collective.EndsTogether(), collective.groups.count <= 1, total},
                      {&collective, &found->second}});
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.first; });
  std::vector<Shared> shared;
  for (const auto& [rank, each] : ranked) {
    const auto splits_alike = [&](const Shared& earlier) {
      return earlier.reference->groups == each.reference->groups;
    };
    if (std::ranges::none_of(shared, splits_alike)) shared.push_back(each);
  }
  return shared;
}

}  // namespace

std::optional<ClockDifference> CompareClocks(const HostSummary& reference, const HostSummary& other,
                                             double by_wall_clock) {
  std::optional<ClockDifference> best;
  for (const Shared& shared : SharedCollectives(reference, other)) {
    const bool has_one_group = shared.reference->groups.count <= 1;
    for (const auto& [unit, calls] : shared.other->by_unit) {
      const Matcher matcher(shared.reference->by_unit.begin()->second.blocked, calls.blocked);
      const std::optional<Pairing> pairing = BestPairing(matcher, reference, other, by_wall_clock);
      if (!pairing || (!has_one_group && !matcher.ShareAGroup(*pairing))) continue;
      const ClockDifference found =
          DifferenceOf(matcher, *pairing, shared.reference->EndsTogether());
      if (has_one_group && !best) return found;
      if (!best || found.uncertainty < best->uncertainty) best = found;
    }
  }
  return best;
}

}  // namespace fleetprof
