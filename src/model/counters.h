// The readings of hardware counters in a trace.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/spill.h"
#include "model/trace.h"

namespace fleetprof {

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

}  // namespace fleetprof
