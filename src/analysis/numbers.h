#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace fleetprof {

constexpr double ToMs(double picoseconds) { return picoseconds / 1e9; }
constexpr double ToNs(double picoseconds) { return picoseconds / 1e3; }

// These three need at least one value.

inline double Mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline double Median(std::vector<double> values) {
  const auto upper = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : (*upper + *std::max_element(values.begin(), upper)) / 2;
}

// The median distance from the median: a spread that outliers do not move.
inline double MedianDeviation(std::vector<double> values) {
  const double median = Median(values);
  for (double& value : values) value = std::abs(value - median);
  return Median(std::move(values));
}

}  // namespace fleetprof
