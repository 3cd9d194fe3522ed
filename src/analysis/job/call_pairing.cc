#include "analysis/job/call_pairing.h"

#include "analysis/job/shared_steps.h"
#include "model/numbers.h"

namespace fleetprof {
namespace {

// By number, the first call that has it.
using FirstCalls = std::map<int64_t, int64_t>;

FirstCalls FirstInEachStep(const Calls& calls, const Steps& steps) {
  FirstCalls first;
  for (size_t i = 0; i < calls.blocked.size(); ++i) {
    if (const auto step = steps.At(calls.blocked[i].begin))
      first.try_emplace(steps.list[*step].number, i);
  }
  return first;
}

FirstCalls FirstOfEachSequence(const Calls& calls) {
  FirstCalls first;
  for (size_t i = 0; i < calls.sequence.size(); ++i) first.try_emplace(calls.sequence[i], i);
  return first;
}

}  // namespace

Pairing CallMatcher::At(int64_t lag, size_t samples) const {
  const std::vector<double> differences = Sample(
      lag,
      [&](size_t own, size_t other) {
        return other_.blocked[other].end - reference_.blocked[own].end;
      },
      samples);
  if (differences.empty()) return {.lag = lag};
  return {lag, static_cast<size_t>(Paired(lag).length()), Median(differences),
          MedianDeviation(differences)};
}

std::optional<Pairing> CallMatcher::ByNumbers(const FirstCalls& reference,
                                              const FirstCalls& other) const {
  std::vector<int64_t> lags;
  for (const auto& [number, first] : reference) {
    if (const auto found = other.find(number); found != other.end())
      lags.push_back(found->second - first);
  }
  if (lags.empty()) return std::nullopt;
  std::ranges::sort(lags);
  return At(lags[lags.size() / 2]);
}

// Pairs the calls that end together if the other trace's times are `difference` greater.
std::optional<Pairing> CallMatcher::ByTime(double difference) const {
  const std::vector<Interval>& own = reference_.blocked;
  const std::vector<Interval>& other = other_.blocked;
  const double begin = std::max<double>(own.front().begin + difference, other.front().begin);
  const double end = std::min<double>(own.back().end + difference, other.back().end);
  if (begin > end) return std::nullopt;
  const size_t middle = NearestEnd(own, (begin + end) / 2 - difference);
  return At(static_cast<int64_t>(NearestEnd(other, own[middle].end + difference)) -
            static_cast<int64_t>(middle));
}

// Steps vary in length, and only the true pairing cancels that out. A rival must be steadier by
// more than chance allows, or a perfectly regular job would be paired at random.
bool CallMatcher::IsSteadier(const Pairing& rival, const Pairing& holder,
                             double standard_errors) const {
  constexpr size_t kFewestPairs = 8;
  if (rival.pairs <
      std::max(kFewestPairs, std::min(reference_.blocked.size(), other_.blocked.size()) / 2)) {
    return false;
  }
  // The logarithm of a ratio of two median deviations has an error of about 1.65 / sqrt(n).
  const double samples = std::min({rival.pairs, holder.pairs, kMostSamples});
  const double margin = std::exp(standard_errors * 1.65 / std::sqrt(samples));
  return (rival.spread + kClockGrain) * margin < holder.spread + kClockGrain;
}

Pairing CallMatcher::Steadiest(const Pairing& holder, int64_t reach) const {
  Pairing steadiest = holder;
  for (int64_t lag = holder.lag - reach;
       lag <= holder.lag + reach && steadiest.spread > kClockGrain; ++lag) {
    // A glance rules out nearly every lag.
    constexpr size_t kGlance = 15;
    if (At(lag, kGlance).spread > steadiest.spread) continue;
    const Pairing rival = At(lag);
    if (rival.spread < steadiest.spread && IsSteadier(rival, holder, 6)) steadiest = rival;
  }
  return steadiest;
}

std::optional<Pairing> CallMatcher::Best(const HostSummary& reference, const HostSummary& other,
                                         double by_wall_clock) const {
  const bool numbered = reference.steps.numbered && other.steps.numbered;
  const bool anchored = (reference.origin_unix_ns && other.origin_unix_ns) ||
                        (reference.undated_origin_ns && other.undated_origin_ns);
  std::optional<Pairing> best =
      ByNumbers(FirstOfEachSequence(reference_), FirstOfEachSequence(other_));
  if (!best && numbered)
    best = ByNumbers(FirstInEachStep(reference_, reference.steps),
                     FirstInEachStep(other_, other.steps));
  const bool is_counted = best.has_value();
  if (anchored || !numbered) {
    const std::optional<Pairing> by_time = ByTime(by_wall_clock);
    if (by_time && (!best || IsSteadier(*by_time, *best, 3))) best = by_time;
  }
  if (!best || best->pairs == 0) return std::nullopt;
  // With no numbers to go by, a clock that is seconds off puts the true pairing far away.
  constexpr int64_t kLeastReach = 64;
  const int64_t fewer = std::min(std::ssize(reference_.blocked), std::ssize(other_.blocked));
  const Pairing found = Steadiest(*best, is_counted ? kLeastReach : std::max(kLeastReach, fewer));
  // Hosts that recorded different steps made the same calls only if their rhythm shows it.
  if (!is_counted && AreApart(reference.steps, other.steps) &&
      !IsSteadier(found, At(found.lag + 1), 3))
    return std::nullopt;
  return found;
}

}  // namespace fleetprof
