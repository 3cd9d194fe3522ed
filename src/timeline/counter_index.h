// Draws a counter at any resolution, so that no spike is lost.
#pragma once

#include <optional>
#include <vector>

#include "base/spill.h"
#include "model/trace.h"

namespace fleetprof {

// A counter keeps each reading until the next. Times are picoseconds of the trace.
class CounterIndex {
 public:
  struct Extremes {
    double least;
    double most;
  };
  // The values that the counter has within a stretch of time.
  struct Stretch {
    Extremes extremes;
    double last;
    size_t readings;  // Those taken within it.
  };

  // At least one reading, in order of time.
  CounterIndex(SpillVector<Picos> times, SpillVector<double> values);

  size_t size() const { return times_.size(); }
  const SpillVector<Picos>& times() const { return times_; }
  const SpillVector<double>& values() const { return values_; }
  Extremes extremes() const { return ExtremesOf(0, size()); }

  // Nothing before the first reading.
  std::optional<Stretch> Between(double begin, double end) const;
  // A stretch for each pixel.
  std::vector<std::optional<Stretch>> Draw(double begin, double end, uint32_t width) const;

 private:
  size_t FirstFrom(size_t from, double time) const;
  std::optional<Stretch> StretchOf(size_t first, size_t last) const;
  Extremes ExtremesOf(size_t first, size_t last) const;

  SpillVector<Picos> times_;
  SpillVector<double> values_;
  // Level 0 sums up the values, and each further level the one below.
  std::vector<SpillVector<Extremes>> levels_;
};

}  // namespace fleetprof
