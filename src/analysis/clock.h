// Puts all hosts on one clock.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/host_summary.h"
#include "analysis/numbers.h"

namespace fleetprof {

struct HostClock {
  // Add it to a time of the host's trace to get picoseconds since the session's first event.
  double shift = 0;
  // How far the host's wall clock is ahead of the reference host's, in picoseconds. Without it the
  // host shares no collective with the reference, and `shift` rests on its recorded start time.
  std::optional<double> offset;

  std::optional<double> OffsetMs() const {
    return offset ? std::optional(ToMs(*offset)) : std::nullopt;
  }
};

// A collective ends at the same moment on every host, so the median difference between its ends
// is the offset. The reference is the first host that has collectives, else the first.
std::vector<HostClock> AlignClocks(std::span<const HostSummary> hosts);

}  // namespace fleetprof
