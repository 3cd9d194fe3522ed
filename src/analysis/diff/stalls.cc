#include "analysis/diff/stalls.h"

#include <algorithm>
#include <vector>

namespace fleetprof {
namespace {

// One stall may be a hiccup of the machine, and tells nothing of how often they come.
constexpr size_t kFewestStalls = 2;
// A stall is at least this many times as long as the longest step of the other side.
constexpr double kStallFactor = 2;

}  // namespace

std::optional<Stalls> FindStalls(std::span<const double> lengths, std::span<const double> other) {
  if (lengths.size() < kFewestSamples || other.size() < kFewestSamples) return std::nullopt;
  const double median = PercentileOfSeries(lengths, 500).value;
  const double least = kStallFactor * std::max(std::ranges::max(other), median);
  Stalls stalls;
  double ordinary_ms = 0;
  for (const double ms : lengths) {
    stalls.count += ms > least;
    (ms > least ? stalls.mean_ms : ordinary_ms) += ms;
  }
  if (stalls.count < kFewestStalls) return std::nullopt;
  stalls.mean_ms /= static_cast<double>(stalls.count);
  ordinary_ms /= static_cast<double>(lengths.size() - stalls.count);

  // What is left as noise is how ordinary steps differ from each other, and stalls from each other.
  std::vector<double> levelled(lengths.begin(), lengths.end());
  for (double& ms : levelled) ms += ms > least ? ordinary_ms - stalls.mean_ms : 0;
  stalls.mean = MeanOfSeries(levelled);
  stalls.mean.value = MeanOfSeries(lengths).value;
  stalls.cost_ms = stalls.mean.value - ordinary_ms;
  return stalls;
}

}  // namespace fleetprof
