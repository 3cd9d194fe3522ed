// How long each host sits in collectives, waiting for a later one.
#pragma once

#include <span>
#include <vector>

#include "analysis/clock.h"

namespace fleetprof {

struct Waiting {
  struct SharedStep {
    double begin;  // On the session's clock.
    double end;
    std::vector<double> wait_ms;  // In the order of `hosts`.
  };

  // The indexes of the hosts that could be compared: none, or two and more.
  std::vector<size_t> hosts;
  // The steps whose collectives all of them recorded.
  std::vector<SharedStep> steps;
};

// A host waits from its own arrival at a collective until the last host's. Waits that overlap are
// counted once.
Waiting MeasureWaiting(std::span<const HostSummary> hosts, std::span<const HostClock> clocks);

}  // namespace fleetprof
