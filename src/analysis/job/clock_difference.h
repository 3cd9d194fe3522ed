// Compares two hosts' clocks by the ends of the collectives that both took part in.
#pragma once

#include <optional>

#include "analysis/host/host_summary.h"

namespace fleetprof {

// In picoseconds.
struct ClockDifference {
  // How much greater the other trace's times are than the reference's, for one moment.
  double difference;
  double uncertainty;
  size_t calls;
  // It contradicts the wall clocks, and rests on a collective with several groups. Two of those may
  // only keep a fixed distance.
  bool is_doubtful = false;
  // It rests on a collective with several groups, which the two accelerators do not leave together.
  // They may be in two groups that only end at about the same time.
  bool is_loose = false;
};

// For each collective, its usual length on the host where that is shortest. The last to arrive
// waits for nobody, so this is the transfer itself.
using TransferTimes = std::map<CollectiveId, double>;
TransferTimes FindTransferTimes(std::span<const HostSummary> hosts);

// `by_wall_clock` is the difference if both wall clocks are right. Nothing unless the two hosts are
// known to be in one group: the file says so, or their calls show it, or the ends of their calls
// bear out the wall clocks.
std::optional<ClockDifference> CompareClocks(const HostSummary& reference, const HostSummary& other,
                                             double by_wall_clock, const TransferTimes& transfers);

}  // namespace fleetprof
