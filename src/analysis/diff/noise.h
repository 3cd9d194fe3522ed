// Means with their uncertainty, for series whose neighbours are correlated.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace fleetprof {

// With fewer values than this, the noise is not known.
inline constexpr size_t kFewestSamples = 3;
inline constexpr size_t kMostBatches = 20;
// Profilers keep time to the nanosecond at best.
inline constexpr double kLeastMarginMs = 1e-6;

struct Estimate {
  double value = 0;
  std::optional<double> error;  // The standard error.
  double freedom = 0;           // Its degrees of freedom.

  // Adds a share of another estimate, taking the two to vary together: the most cautious guess.
  void Add(const Estimate& other, double weight);
};

// What never happened.
inline constexpr Estimate kNever{0, 0.0, 1e9};

// Where to cut `count` values into at most `most` runs of near-equal size: from 0 up to `count`.
std::vector<size_t> BatchEdges(size_t count, size_t most = kMostBatches);

// The mean of a series, from the sums of its batches. Batching absorbs correlation between near
// neighbours, and what remains between batches widens the error.
Estimate MeanOfBatches(std::span<const double> sums, std::span<const size_t> edges);

// Both need at least one value, in order of time.
Estimate MeanOfSeries(std::span<const double> values);
// Its error is known if there are enough batches that each reach that far into the tail.
Estimate PercentileOfSeries(std::span<const double> values, uint32_t per_mille);

enum class Verdict { kSlower, kFaster, kWithinNoise, kUnknown };

// Milliseconds.
struct Change {
  double a = 0;
  double b = 0;
  std::optional<double> margin;  // Half the width of the difference's confidence interval.

  double Difference() const { return b - a; }
  std::optional<double> Share() const { return a > 0 ? std::optional(b / a - 1) : std::nullopt; }
  Verdict Judge() const;
  bool IsBeyondNoise() const { return Judge() == Verdict::kSlower || Judge() == Verdict::kFaster; }
};

// With Welch's 95% interval.
Change ChangeBetween(const Estimate& a, const Estimate& b);

// The intervals hold together with 95% confidence, so that a long list raises no false alarms by
// its length. The risk goes mostly to the rows that take the most time, where a change matters.
std::vector<Change> ChangesBetween(std::span<const std::pair<Estimate, Estimate>> rows);

}  // namespace fleetprof
