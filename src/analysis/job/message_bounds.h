#pragma once

#include "analysis/job/clock_difference.h"

namespace fleetprof {

// For hosts that only send to each other, as the stages of a pipeline do. The ends of a send and
// its receive need not agree, but no message arrives before it is sent, which bounds the
// difference. The wall clocks are believed if they lie within the bounds. Arguments are as for
// CompareClocks.
std::optional<ClockDifference> CompareByMessages(const HostSummary& reference,
                                                 const HostSummary& other, double by_wall_clock);

}  // namespace fleetprof
