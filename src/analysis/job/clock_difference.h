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
};

// `by_wall_clock` is the difference if both wall clocks are right. Nothing if the two hosts were
// never seen in one collective.
std::optional<ClockDifference> CompareClocks(const HostSummary& reference, const HostSummary& other,
                                             double by_wall_clock);

}  // namespace fleetprof
