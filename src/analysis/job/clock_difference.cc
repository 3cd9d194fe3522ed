#include "analysis/job/clock_difference.h"

#include "analysis/job/call_pairing.h"
#include "analysis/job/message_bounds.h"
#include "model/numbers.h"

namespace fleetprof {
namespace {

constexpr size_t kFewestForScatter = 5;

// What the paired calls of one collective say about two clocks, if the two devices are in one
// group.
struct Reading {
  Pairing pairing;
  // The usual lengths of the shorter of two paired calls, which is the transfer itself, and of the
  // longer.
  double transfer;
  double longer;
  double spread_of_starts;
  double unevenness;  // Of the times from one call to the next.
  // No member ends before another has started. This share of the calls fits that.
  double fitting_share;

  // Whether the two leave together, for a transfer of that length.
  bool IsTight(double length) const { return pairing.spread <= kClockGrain + length / 100; }
};

Reading Read(const CallMatcher& matcher, const Pairing& pairing) {
  const Calls& a = matcher.reference();
  const Calls& b = matcher.other();
  const auto sample = [&](const auto& measure) { return matcher.Sample(pairing.lag, measure); };
  return {.pairing = pairing,
          .transfer = Median(sample([&](size_t i, size_t j) {
            return std::min(a.blocked[i].length(), b.blocked[j].length());
          })),
          .longer = Median(sample([&](size_t i, size_t j) {
            return std::max(a.blocked[i].length(), b.blocked[j].length());
          })),
          .spread_of_starts = MedianDeviation(
              sample([&](size_t i, size_t j) { return b.Whole(j).begin - a.Whole(i).begin; })),
          .unevenness = MedianDeviation(sample(
              [&](size_t i, size_t) { return a.blocked[i].end - a.blocked[i - (i > 0)].end; })),
          .fitting_share = Mean(sample([&](size_t i, size_t j) {
            return static_cast<double>(b.Whole(j).begin - a.Whole(i).end) <=
                       pairing.difference + kClockGrain &&
                   static_cast<double>(b.Whole(j).end - a.Whole(i).begin) >=
                       pairing.difference - kClockGrain;
          }))};
}

// Members of a collective leave it a little apart, and always in much the same order. No number of
// calls averages that out, so their scatter counts in full.
ClockDifference DifferenceOf(const Reading& reading, const Collective& collective,
                             double transfer) {
  constexpr double kDeviationToSigma = 1.48;
  const Pairing& pairing = reading.pairing;
  double uncertainty =
      kDeviationToSigma * pairing.spread + 2 * MedianError(pairing.spread, pairing.pairs);
  if (!collective.IsBarrier() || collective.is_pair || pairing.pairs < kFewestForScatter)
    uncertainty += transfer;
  return {pairing.difference, kClockGrain + uncertainty, pairing.pairs};
}

// Whether the file says that all who call it wait for each other.
bool JoinsAllCallers(const Collective& collective, const HostSummary& host) {
  const GroupLayout& layout = collective.groups;
  const bool spans_hosts =
      layout.IsOneGroup() && (layout.size == 0 || layout.size > host.unit_names.size());
  return collective.IsBarrier() &&
         (spans_hosts || layout.reach == GroupLayout::Reach::kAcrossSlices);
}

// Two groups may keep one pace at a fixed distance, which looks just like a clock's offset. In one
// group, the members arrive apart and yet leave together.
bool ShowsOneGroup(const Reading& reading) {
  const Pairing& pairing = reading.pairing;
  const bool pulls_together = reading.spread_of_starts > 4 * (pairing.spread + kClockGrain);
  const bool one_waits =
      reading.longer > 1.25 * reading.transfer + kClockGrain && reading.IsTight(reading.transfer);
  return pairing.pairs >= kFewestForScatter && (pulls_together || one_waits);
}

// Hosts that only ever meet in barriers can share an uneven rhythm in no other way.
bool OnlyCallsBarriers(const HostSummary& host) {
  const auto is_plain_barrier = [](const auto& each) {
    return each.second.IsBarrier() && each.second.groups == GroupLayout();
  };
  return std::ranges::all_of(host.collectives, is_plain_barrier) &&
         (!host.breakdown || host.breakdown->capture.device_to_device == 0);
}

// The most certain of some differences, if each bears it out.
std::optional<ClockDifference> Unanimous(std::span<const ClockDifference> all) {
  const ClockDifference best = std::ranges::min(all, {}, &ClockDifference::uncertainty);
  const auto agrees = [&](const ClockDifference& each) {
    return std::abs(each.difference - best.difference) <= each.uncertainty + best.uncertainty;
  };
  return std::ranges::all_of(all, agrees) ? std::optional(best) : std::nullopt;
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
    if (found == other.collectives.end() ||
        (collective.IsSendOrReceive() && (collective.groups.count == 0 || collective.counts_calls)))
      continue;
    double total = 0;
    for (const Interval& call : collective.by_unit.begin()->second.blocked)
      total += static_cast<double>(call.length());
    ranked.push_back({{JoinsAllCallers(collective, reference), collective.IsBarrier(),
                       !collective.is_pair, total},
                      {&collective, &found->second, &id}});
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.first; });
  std::vector<Shared> shared;
  for (const auto& [rank, each] : ranked) {
    const auto splits_alike = [&](const Shared& earlier) {
      return earlier.reference->groups.count > 0 &&
             earlier.reference->groups == each.reference->groups;
    };
    if (shared.size() < kMost && std::ranges::none_of(shared, splits_alike)) shared.push_back(each);
  }
  return shared;
}

std::optional<ClockDifference> CompareByEnds(const HostSummary& reference, const HostSummary& other,
                                             double by_wall_clock, const TransferTimes& transfers) {
  const bool on_cpu = reference.devices == 0 || other.devices == 0;
  const std::vector<Shared> shared = SharedCollectives(reference, other);
  std::optional<ClockDifference> best;
  std::vector<ClockDifference> by_rhythm;  // At most one for each collective.
  for (const auto [own, others, id] : shared) {
    std::optional<ClockDifference> in_rhythm;
    for (const auto& [unit, calls] : others->by_unit) {
      const CallMatcher matcher(own->by_unit.begin()->second, calls);
      const std::optional<Pairing> pairing = matcher.Best(reference, other, by_wall_clock);
      if (!pairing) continue;
      const Reading reading = Read(matcher, *pairing);
      ClockDifference found = DifferenceOf(reading, *own, transfers.at(*id));
      // Two witnesses that nearly agree are believed, as far as they differ. A CPU's thread may
      // leave a collective at any time during the transfer.
      const double disagreement = std::abs(found.difference - by_wall_clock);
      const bool agrees = disagreement <= kClockGrain + reading.transfer / (on_cpu ? 1 : 4);
      const bool is_stated = JoinsAllCallers(*own, reference);
      if (agrees && (on_cpu || !is_stated))
        found.uncertainty = std::max(
            found.uncertainty, std::min(disagreement, is_stated ? transfers.at(*id) : HUGE_VAL));
      if (is_stated) return found;
      // Two members of a permute that both wait may wait for different peers, and so leave apart.
      if (agrees && !own->IsBarrier() && !own->IsSendOrReceive() &&
          disagreement > kClockGrain + transfers.at(*id))
        found.difference = by_wall_clock;
      constexpr double kLeastFittingShare = 0.75;
      if (reading.fitting_share < kLeastFittingShare) continue;
      if (3 * (pairing->spread + kClockGrain) < reading.unevenness) in_rhythm = found;
      if (!agrees && !(own->IsBarrier() && ShowsOneGroup(reading))) continue;
      found.is_doubtful = !agrees && own->groups.count > 1;
      found.is_loose = !on_cpu && !reading.IsTight(transfers.at(*id)) && own->groups.count > 1;
      if (!best || std::pair(found.is_doubtful, found.uncertainty) <
                       std::pair(best->is_doubtful, best->uncertainty))
        best = found;
    }
    if (in_rhythm) by_rhythm.push_back(*in_rhythm);
  }
  if (best || by_rhythm.empty() || by_rhythm.size() < shared.size()) return best;
  return OnlyCallsBarriers(reference) && OnlyCallsBarriers(other) ? Unanimous(by_rhythm)
                                                                  : std::nullopt;
}

}  // namespace

TransferTimes FindTransferTimes(std::span<const HostSummary> hosts) {
  TransferTimes transfers;
  std::vector<double> lengths;
  for (const HostSummary& host : hosts) {
    for (const auto& [id, collective] : host.collectives) {
      const std::vector<Interval>& calls = collective.by_unit.begin()->second.blocked;
      lengths.resize(std::min<size_t>(calls.size(), 15));
      for (size_t i = 0; i < lengths.size(); ++i)
        lengths[i] = static_cast<double>(calls[i * calls.size() / lengths.size()].length());
      double& least = transfers.try_emplace(id, HUGE_VAL).first->second;
      least = std::min(least, Median(lengths));
    }
  }
  return transfers;
}

std::optional<ClockDifference> CompareClocks(const HostSummary& reference, const HostSummary& other,
                                             double by_wall_clock, const TransferTimes& transfers) {
  std::optional<ClockDifference> found = CompareByEnds(reference, other, by_wall_clock, transfers);
  if (!found) found = CompareByMessages(reference, other, by_wall_clock);
  // Ranks on one machine have one clock. Two machines may have one name, so that must fit.
  const bool share_machine = reference.rank && other.rank && !reference.machine.empty() &&
                             reference.machine == other.machine;
  if (found && share_machine &&
      std::abs(found->difference - by_wall_clock) <= 3 * found->uncertainty)
    return ClockDifference{by_wall_clock, 0, found->calls};
  return found;
}

}  // namespace fleetprof
