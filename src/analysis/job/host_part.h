// One host's share in an answer about a job.
#pragma once

#include "analysis/job/clock.h"

namespace fleetprof {

// What a table took from one of the hosts that were asked for.
template <typename Part>
struct HostPart {
  const HostSummary& host;
  const HostClock& clock;
  const Part& part;

  // Milliseconds since the session's first event.
  double SessionMs(Picos time) const { return ToMs(static_cast<double>(time) + clock.shift); }
};

}  // namespace fleetprof
