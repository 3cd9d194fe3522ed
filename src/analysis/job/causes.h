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

using PeerHosts = std::span<const HostSummary* const>;

// Each span and op of the host beside the median of its peers, the greatest excess first.
std::vector<Cause> CompareWithPeers(const HostSummary& late, PeerHosts peers);

// The op that most sets the unit apart from the host's others, if any does.
std::vector<Cause> CompareWithOtherUnits(const HostSummary& host, int32_t unit);

}  // namespace fleetprof
