#include "analysis/clock.h"

#include <algorithm>

#include "analysis/fleet/pairing.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

class Aligner {
 public:
  explicit Aligner(std::span<const HostSummary> hosts)
      : hosts_(hosts), clocks_(hosts.size()), uncertainties_(hosts.size()) {
    // A trace with no recorded start is taken to have begun with the first that has one.
    for (const HostSummary& host : hosts) {
      if (base_ns_ == 0) base_ns_ = host.origin_unix_ns.value_or(0);
    }
    for (size_t h = 0; h < hosts.size(); ++h) {
      clocks_[h] = {.shift = OriginOf(h), .root = h};
      if (!hosts[h].collectives.empty()) unplaced_.push_back(h);
    }
  }

  std::vector<HostClock> Align() && {
    const size_t reference = unplaced_.empty() ? 0 : unplaced_.front();
    while (!unplaced_.empty()) GrowFromFirstUnplaced();

    double first_event = HUGE_VAL;
    for (size_t h = 0; h < hosts_.size(); ++h) {
      if (clocks_[h].root == reference) {
        clocks_[h].offset = OriginOf(h) - clocks_[h].shift;
        clocks_[h].uncertainty = uncertainties_[h];
      }
      if (hosts_[h].events > 0) first_event = std::min(first_event, ExtentOf(h).begin);
    }
    for (HostClock& clock : clocks_) clock.shift -= std::isinf(first_event) ? 0 : first_event;
    return std::move(clocks_);
  }

 private:
  double OriginOf(size_t host) const {
    return static_cast<double>(hosts_[host].origin_unix_ns.value_or(base_ns_) - base_ns_) * 1000;
  }

  Moment ExtentOf(size_t host) const { return clocks_[host].MomentOf(hosts_[host].extent); }

  // A host that shares no moment or group with the root may share one with a host that does. Those
  // that reach furthest in time are the likeliest.
  void GrowFromFirstUnplaced() {
    std::vector<size_t> anchors = {unplaced_.front()};
    unplaced_.erase(unplaced_.begin());
    for (size_t i = 0; i < anchors.size() && !unplaced_.empty(); ++i) {
      const std::vector<size_t> placed = PlaceAgainst(anchors[i]);
      if (placed.empty()) continue;
      anchors.push_back(std::ranges::max(placed, {}, [&](size_t h) { return ExtentOf(h).end; }));
      const size_t earliest =
          std::ranges::min(placed, {}, [&](size_t h) { return ExtentOf(h).begin; });
      if (earliest != anchors.back()) anchors.push_back(earliest);
    }
  }

  std::vector<size_t> PlaceAgainst(size_t anchor) {
    ParallelFor(unplaced_.size(), [&](size_t i) {
      const size_t h = unplaced_[i];
      const std::optional<ClockDifference> found =
          CompareClocks(hosts_[anchor], hosts_[h], clocks_[anchor].shift - OriginOf(h));
      if (!found) return;
      clocks_[h] = {.shift = clocks_[anchor].shift - found->difference,
                    .root = clocks_[anchor].root,
                    .against = anchor,
                    .calls = found->calls};
      uncertainties_[h] = uncertainties_[anchor] + found->uncertainty;
    });
    std::vector<size_t> placed;
    std::erase_if(unplaced_, [&](size_t h) {
      if (clocks_[h].against) placed.push_back(h);
      return clocks_[h].against.has_value();
    });
    return placed;
  }

  const std::span<const HostSummary> hosts_;
  std::vector<HostClock> clocks_;
  std::vector<double> uncertainties_;
  std::vector<size_t> unplaced_;
  int64_t base_ns_ = 0;
};

}  // namespace

std::vector<HostClock> AlignClocks(std::span<const HostSummary> hosts) {
  return Aligner(hosts).Align();
}

}  // namespace fleetprof
