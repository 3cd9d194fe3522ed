// The readings of hardware counters in a trace.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/spill.h"
#include "model/trace.h"

namespace fleetprof {

struct HostView;

inline constexpr std::string_view kPeriodicCountersLine = "_counters_";

struct CounterReading {
  std::optional<Picos> time;  // Absent where the file holds only a total.
  ArgumentView value;         // A finite number, of the type that the file gave it.
};

// One counter on one track.
struct CounterSeries {
  size_t plane = 0;
  size_t track = 0;
  std::string name;
  std::string description;
  std::string set;
  SpillVector<CounterReading> readings;  // In order of time.
};

// Finds events that have a `counter_value`, and the numbers of each event on a `_counters_` line.
// The series are in order of plane, track and name.
absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const Trace& trace);

// Only the readings in the steps that were asked for, and the series that have any.
absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const HostView& host);

}  // namespace fleetprof
