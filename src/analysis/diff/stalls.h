// A few very long steps widen a confidence interval until it hides them, and any other change too.
// Stalls that recur on one side, while the other has nothing like them, are a change and not noise.
#pragma once

#include <optional>
#include <span>

#include "analysis/diff/noise.h"

namespace fleetprof {

struct Stalls {
  size_t count = 0;
  double mean_ms = 0;  // Of a step that stalls.
  double cost_ms = 0;  // What they add to the mean of all steps.
  // Of the whole series, stalls included. Its error takes their number as given.
  Estimate mean;
};

// Nothing unless at least two of `lengths` are far longer than is usual among them, and than any of
// `other`. Both are in order of time.
std::optional<Stalls> FindStalls(std::span<const double> lengths, std::span<const double> other);

}  // namespace fleetprof
