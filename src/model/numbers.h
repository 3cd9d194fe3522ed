#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace fleetprof {

constexpr double ToMs(double picoseconds) { return picoseconds / 1e9; }
constexpr double ToUs(double picoseconds) { return picoseconds / 1e6; }
constexpr double ToNs(double picoseconds) { return picoseconds / 1e3; }

// These need at least one value.

inline double Mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline double Median(std::vector<double> values) {
  const auto upper = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : (*upper + *std::max_element(values.begin(), upper)) / 2;
}

// The median of `sorted`, which has two values or more, with one occurrence of `own` left out.
inline double MedianOfOthers(const std::vector<double>& sorted, double own) {
  const size_t skipped = std::ranges::lower_bound(sorted, own) - sorted.begin();
  const auto at = [&](size_t i) { return sorted[i < skipped ? i : i + 1]; };
  const size_t others = sorted.size() - 1;
  return (at((others - 1) / 2) + at(others / 2)) / 2;
}

// The median distance from the median: a spread that outliers do not move.
inline double MedianDeviation(std::vector<double> values) {
  const double median = Median(values);
  for (double& value : values) value = std::abs(value - median);
  return Median(std::move(values));
}

// The standard error of a median of `count` values with that deviation, for normal noise.
inline double MedianError(double deviation, size_t count) {
  return 1.86 * deviation / std::sqrt(static_cast<double>(count));
}

// The value that Student's t exceeds with probability `tail`.
double StudentQuantile(double freedom, double tail);

}  // namespace fleetprof
