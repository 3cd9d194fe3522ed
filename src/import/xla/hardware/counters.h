// Reads the hardware counters of an XSpace.
#pragma once

#include "base/spill.h"
#include "model/counters.h"
#include "model/host_slice.h"
#include "model/trace.h"

namespace fleetprof {

inline constexpr std::string_view kPeriodicCountersLine = "_counters_";

// Finds events that have a `counter_value`, and the numbers of each event on a `_counters_` line.
// The series are in order of plane, track and name.
absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const Trace& trace);

// Only the readings in the steps that were asked for, and the series that have any.
absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const HostSlice& host);

}  // namespace fleetprof
