// Turns the counters of one sample of a TPU into how busy each of its units was.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fleetprof {

struct UnitUse {
  std::string core;  // Empty for what belongs to the whole chip.
  std::string unit;
  std::string_view measure;  // What the two numbers count. It is static text.
  double achieved = 0;
  std::optional<double> peak;  // Absent if the sample did not count cycles.
};

// By the names that the profiler gives them, in any case.
using CounterValues = std::map<std::string, double>;

// Empty for a chip other than "TPU v6 Lite" and "TPU v7x". A unit is left out if the sample has
// none of its counters.
std::vector<UnitUse> UseOfUnits(std::string_view device_type, const CounterValues& counters);

}  // namespace fleetprof
