#include "analysis/job/clock.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <utility>

#include "analysis/job/clock_difference.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

class Aligner {
 public:
  explicit Aligner(std::span<const HostSummary> hosts)
      : hosts_(hosts),
        transfers_(FindTransferTimes(hosts)),
        clocks_(hosts.size()),
        failures_(hosts.size()),
        doubtful_(hosts.size()),
        loose_(hosts.size()),
        placed_(hosts.size()) {
    // A trace with no recorded start is taken to have begun with the first that has one.
    for (const HostSummary& host : hosts) {
      if (base_ns_ == 0) base_ns_ = host.origin_unix_ns.value_or(0);
      if (!undated_base_ns_) undated_base_ns_ = host.undated_origin_ns;
    }
    for (size_t h = 0; h < hosts.size(); ++h) {
      clocks_[h] = {.shift = OriginOf(h), .root = h};
      for (const auto& [id, collective] : hosts[h].collectives) callers_[id].push_back(h);
    }
  }

  std::vector<HostClock> Align() && {
    std::optional<size_t> first_root;
    for (size_t h = 0; h < hosts_.size(); ++h) {
      if (placed_[h] || hosts_[h].collectives.empty()) continue;
      if (!first_root) first_root = h;
      GrowFrom(h);
    }
    const size_t reference = first_root.value_or(0);

    double first_event = HUGE_VAL;
    for (size_t h = 0; h < hosts_.size(); ++h) {
      if (clocks_[h].root == reference) {
        clocks_[h].offset = OriginOf(h) - clocks_[h].shift;
        clocks_[h].uncertainty = clocks_[h].root_uncertainty;
      }
      if (hosts_[h].events > 0) first_event = std::min(first_event, ExtentOf(h).begin);
    }
    for (HostClock& clock : clocks_) clock.shift -= std::isinf(first_event) ? 0 : first_event;
    return std::move(clocks_);
  }

 private:
  using Fallbacks = std::vector<std::optional<HostClock>>;  // By host.

  double OriginOf(size_t host) const {
    if (const std::optional<int64_t> undated = hosts_[host].undated_origin_ns)
      return (static_cast<long double>(*undated) - undated_base_ns_.value_or(0)) * 1000;
    return static_cast<double>(hosts_[host].origin_unix_ns.value_or(base_ns_) - base_ns_) * 1000;
  }

  Moment ExtentOf(size_t host) const { return clocks_[host].MomentOf(hosts_[host].extent); }

  // A host that shares no moment or group with the root may share one with a host that does. Those
  // that reach furthest in time are the likeliest, so they are tried first.
  void GrowFrom(size_t root) {
    std::vector<size_t> anchors = {root};
    placed_[root] = true;
    for (size_t i = 0; i < anchors.size() && anchors.size() < hosts_.size(); ++i) {
      std::vector<size_t> placed = PlaceAgainst(anchors[i]);
      for (const Fallbacks* fallbacks : {&loose_, &doubtful_}) {
        if (placed.empty() && i + 1 == anchors.size()) placed = PlaceBy(*fallbacks);
      }
      if (placed.size() > 1) {
        std::iter_swap(placed.begin(), std::ranges::max_element(
                                           placed, {}, [&](size_t h) { return ExtentOf(h).end; }));
        std::iter_swap(placed.begin() + 1,
                       std::ranges::min_element(placed.begin() + 1, placed.end(), {},
                                                [&](size_t h) { return ExtentOf(h).begin; }));
      }
      anchors.insert(anchors.end(), placed.begin(), placed.end());
    }
  }

  // Only hosts that call one of the anchor's collectives can be compared with it.
  std::vector<size_t> UnplacedPeersOf(size_t anchor) {
    std::vector<size_t> peers;
    for (const auto& [id, collective] : hosts_[anchor].collectives) {
      std::vector<size_t>& callers = callers_[id];
      // Else a job of many groups that never meet would compare each host with each.
      constexpr size_t kMostFailures = 64;
      std::erase_if(callers, [&](size_t h) { return placed_[h] || failures_[h] >= kMostFailures; });
      if (std::ranges::includes(peers, callers)) continue;
      std::ranges::set_union(std::exchange(peers, {}), callers, std::back_inserter(peers));
    }
    return peers;
  }

  std::vector<size_t> PlaceBy(const Fallbacks& fallbacks) {
    std::vector<size_t> placed;
    for (size_t h = 0; h < hosts_.size(); ++h) {
      if (placed_[h] || !fallbacks[h]) continue;
      clocks_[h] = *fallbacks[h];
      placed_[h] = true;
      placed.push_back(h);
    }
    return placed;
  }

  std::vector<size_t> PlaceAgainst(size_t anchor) {
    std::vector<size_t> peers = UnplacedPeersOf(anchor);
    ParallelFor(peers.size(), [&](size_t i) {
      const size_t h = peers[i];
      const std::optional<ClockDifference> found =
          CompareClocks(hosts_[anchor], hosts_[h], clocks_[anchor].shift - OriginOf(h), transfers_);
      const bool is_firm = found && !found->is_doubtful && !found->is_loose;
      failures_[h] += !is_firm;
      if (!found) return;
      std::optional<HostClock>& fallback = (found->is_doubtful ? doubtful_ : loose_)[h];
      if (!is_firm && fallback) return;
      (is_firm ? clocks_[h] : fallback.emplace()) = {
          .shift = clocks_[anchor].shift - found->difference,
          .root = clocks_[anchor].root,
          .root_uncertainty = clocks_[anchor].root_uncertainty + found->uncertainty,
          .against = anchor,
          .calls = found->calls};
    });
    std::erase_if(peers, [&](size_t h) { return !clocks_[h].against; });
    for (const size_t h : peers) placed_[h] = true;
    return peers;
  }

  const std::span<const HostSummary> hosts_;
  const TransferTimes transfers_;
  std::vector<HostClock> clocks_;
  std::vector<size_t> failures_;  // The anchors that it could not be compared with.
  // They are taken if no anchor gives a better one, the loose first.
  Fallbacks doubtful_;
  Fallbacks loose_;
  std::vector<bool> placed_;
  std::map<CollectiveId, std::vector<size_t>> callers_;  // Placed hosts are dropped when met.
  int64_t base_ns_ = 0;
  std::optional<int64_t> undated_base_ns_;
};

}  // namespace

std::vector<HostClock> AlignClocks(std::span<const HostSummary> hosts) {
  return Aligner(hosts).Align();
}

}  // namespace fleetprof
