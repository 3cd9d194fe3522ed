#include "analysis/job/clock_difference.h"
#include "analysis/job/call_pairing.h"
#include "model/numbers.h"

namespace fleetprof {
namespace {

constexpr size_t kFewestForScatter = 5;

// What the paired calls of one collective say about two clocks, if the two devices are in one group.
struct Reading {
  Pairing pairing;
  // The usual lengths of the shorter of two paired calls, which is the transfer itself, and of the longer.
  double transfer;
  double longer;
  double spread_of_starts;
  // No member ends before another has started. The share of the calls that fit that, and the
  // differences that those allow.
  double fitting_share;
  double least;
  double most;

  bool IsTight() const { return pairing.spread <= kClockGrain + transfer / 100; }
};

Reading Read(const CallMatcher& matcher, const Pairing& pairing) {
  const Calls& a = matcher.reference();
  const Calls& b = matcher.other();
  const auto sample = [&](const auto& measure) { return matcher.Sample(pairing.lag, measure); };
  Reading reading{
      .pairing = pairing,
      .transfer = Median(sample([&](size_t i, size_t j) { return std::min(a.blocked[i].length(), b.blocked[j].length()); })),
      .longer = Median(sample([&](size_t i, size_t j) { return std::max(a.blocked[i].length(), b.blocked[j].length()); })),
      .spread_of_starts = MedianDeviation(sample([&](size_t i, size_t j) { return b.Whole(j).begin - a.Whole(i).begin; })),
      .fitting_share = 0, .least = -HUGE_VAL, .most = HUGE_VAL};
  const std::vector<double> least = sample([&](size_t i, size_t j) { return b.Whole(j).begin - a.Whole(i).end; });
  const std::vector<double> most = sample([&](size_t i, size_t j) { return b.Whole(j).end - a.Whole(i).begin; });
  for (size_t i = 0; i < least.size(); ++i) {
    if (least[i] > pairing.difference + kClockGrain || most[i] < pairing.difference - kClockGrain) continue;
    reading.fitting_share += 1.0 / static_cast<double>(least.size());
    reading.least = std::max(reading.least, least[i]);
    reading.most = std::min(reading.most, most[i]);
  }
  return reading;
}

// Members of a collective leave it a little apart, and always in much the same order. No number of
// calls averages that out, so their scatter counts in full. A CPU's thread may leave at any time
// during the `transfer`.
ClockDifference DifferenceOf(const Reading& reading, const Collective& collective, double transfer, bool on_cpu) {
  constexpr double kDeviationToSigma = 1.48;
  const Pairing& pairing = reading.pairing;
  double uncertainty = kDeviationToSigma * pairing.spread + 2 * MedianError(pairing.spread, pairing.pairs);
  if (!collective.IsBarrier() || collective.is_pair || pairing.pairs < kFewestForScatter) uncertainty += transfer;
  if (on_cpu && reading.fitting_share > 0) {
    const double most_error = std::max(pairing.difference - reading.least, reading.most - pairing.difference);
    uncertainty = std::max(uncertainty, std::min(most_error, transfer));
  }
  return {pairing.difference, kClockGrain + uncertainty, pairing.pairs};
}

// Whether the file says that all who call it wait for each other.
bool JoinsAllCallers(const Collective& collective, const HostSummary& host) {
  const GroupLayout& layout = collective.groups;
  const bool spans_hosts = layout.IsOneGroup() && (layout.size == 0 || layout.size > host.unit_names.size());
  return collective.IsBarrier() && (spans_hosts || layout.reach == GroupLayout::Reach::kAcrossSlices);
}

// Two groups may keep one pace at a fixed distance, which looks just like a clock's offset. In one
// group, the members arrive apart and yet leave together.
bool ShowsOneGroup(const Reading& reading) {
  const Pairing& pairing = reading.pairing;
  const bool pulls_together = reading.spread_of_starts > 4 * (pairing.spread + kClockGrain);
  const bool one_waits = reading.longer > 1.25 * reading.transfer + kClockGrain && reading.IsTight();
  return pairing.pairs >= kFewestForScatter && (pulls_together || one_waits);
}

struct Shared {
  const Collective* reference;
  const Collective* other;
  const CollectiveId* id;
};

// The most telling first: barriers, over the whole job, that take the most time. Collectives with
// one stated layout tell the same.
std::vector<Shared> SharedCollectives(const HostSummary& reference, const HostSummary& other) {
  constexpr size_t kMost = 8;
  std::vector<std::pair<std::tuple<bool, bool, bool, double>, Shared>> ranked;
  for (const auto& [id, collective] : reference.collectives) {
    const auto found = other.collectives.find(id);
    // The other end of a send has another name, or is another host.
    if (found == other.collectives.end() || (collective.IsSendOrReceive() && collective.groups.count == 0)) continue;
    double total = 0;
    for (const Interval& call : collective.by_unit.begin()->second.blocked) total += static_cast<double>(call.length());
    ranked.push_back({{JoinsAllCallers(collective, reference), collective.IsBarrier(), !collective.is_pair, total}, {&collective, &found->second, &id}});
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.first; });
  std::vector<Shared> shared;
  for (const auto& [rank, each] : ranked) {
    const auto splits_alike = [&](const Shared& earlier) {
      return earlier.reference->groups.count > 0 && earlier.reference->groups == each.reference->groups;
    };
    if (shared.size() < kMost && std::ranges::none_of(shared, splits_alike)) shared.push_back(each);
  }
  return shared;
}

}  // namespace

TransferTimes FindTransferTimes(std::span<const HostSummary> hosts) {
  TransferTimes transfers;
  std::vector<double> lengths;
  for (const HostSummary& host : hosts) {
    for (const auto& [id, collective] : host.collectives) {
      const std::vector<Interval>& calls = collective.by_unit.begin()->second.blocked;
      lengths.resize(std::min<size_t>(calls.size(), 15));
      for (size_t i = 0; i < lengths.size(); ++i) lengths[i] = static_cast<double>(calls[i * calls.size() / lengths.size()].length());
      double& least = transfers.try_emplace(id, HUGE_VAL).first->second;
      least = std::min(least, Median(lengths));
    }
  }
  return transfers;
}

std::optional<ClockDifference> CompareClocks(const HostSummary& reference, const HostSummary& other, double by_wall_clock, const TransferTimes& transfers) {
  const bool on_cpu = reference.devices == 0 || other.devices == 0;
  const bool has_wall_clocks = reference.origin_unix_ns && other.origin_unix_ns;
  std::optional<ClockDifference> best;
  for (const auto [own, others, id] : SharedCollectives(reference, other)) {
    for (const auto& [unit, calls] : others->by_unit) {
      const CallMatcher matcher(own->by_unit.begin()->second, calls);
      const std::optional<Pairing> pairing = matcher.Best(reference, other, by_wall_clock);
      if (!pairing) continue;
      const Reading reading = Read(matcher, *pairing);
      ClockDifference found = DifferenceOf(reading, *own, transfers.at(*id), on_cpu);
      
      if (JoinsAllCallers(*own, reference)) return found;
      constexpr double kLeastFittingShare = 0.75;
      if (reading.fitting_share < kLeastFittingShare) continue;
      // Two witnesses that nearly agree are believed, as far as they differ.
      const double disagreement = std::abs(found.difference - by_wall_clock);
      const bool agrees = has_wall_clocks && disagreement <= kClockGrain + reading.transfer / (on_cpu ? 1 : 4);
      if (agrees) found.uncertainty = std::max(found.uncertainty, disagreement);
      if (!agrees && !(own->IsBarrier() && ShowsOneGroup(reading))) continue;
      if (!best || found.uncertainty < best->uncertainty) best = found;
    }
  }
  return best;
}

}  // namespace fleetprof
