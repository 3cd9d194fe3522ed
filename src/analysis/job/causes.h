// What a late host or device does for longer than its peers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/host/host_summary.h"

namespace fleetprof {

// Milliseconds a step.
struct Cause {
  Contributor contributor;
  double own_ms = 0;
  double peers_ms = 0;

  double ExcessMs() const { return own_ms - peers_ms; }
};

using Peers = std::span<const HostSummary* const>;

// Each span and op of the host beside the median of its peers, the greatest excess first.
std::vector<Cause> CompareWithPeers(const HostSummary& late, Peers peers);

// The difference that explains a delay of `lost_ms`, if one does.
std::optional<Cause> ChooseCause(std::span<const Cause> differences, double lost_ms);

// The op that sets the unit apart from the host's others, if its ops explain the delay.
std::optional<Cause> CauseOnUnit(const HostSummary& host, int32_t unit, double lost_ms);

}  // namespace fleetprof
