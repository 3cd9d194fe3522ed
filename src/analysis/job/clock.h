// Puts all hosts on one clock.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/host/host_summary.h"
#include "model/numbers.h"

namespace fleetprof {

// Picoseconds since the session's first event.
struct Moment {
  double begin;
  double end;
};

// Times are picoseconds.
struct HostClock {
  // Add it to a time of the host's trace to get the time since the session's first event.
  double shift = 0;
  // How far the host's wall clock is ahead of the reference host's, and how far that may be off.
  // Without them no chain of collectives joins the two.
  std::optional<double> offset;
  std::optional<double> uncertainty;
  // Hosts with one root are on one measured clock. A root is placed by its recorded start time.
  size_t root = 0;
  double root_uncertainty = 0;  // Of the shift, against that root.
  // The host that it was measured against, and on how many calls.
  std::optional<size_t> against;
  size_t calls = 0;

  Moment MomentOf(Interval span) const { return {span.begin + shift, span.end + shift}; }
  std::optional<double> OffsetMs() const { return InMs(offset); }
  std::optional<double> UncertaintyMs() const { return InMs(uncertainty); }

 private:
  static std::optional<double> InMs(std::optional<double> time) {
    return time ? std::optional(ToMs(*time)) : std::nullopt;
  }
};

// A collective ends at the same moment on all the hosts of its group, so the median difference
// between its ends is the offset. The reference is the first host that has collectives, else the
// first.
std::vector<HostClock> AlignClocks(std::span<const HostSummary> hosts);

}  // namespace fleetprof
