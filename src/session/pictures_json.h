// The JSON of the overview's pictures, which docs/api/overview.md describes. Its keys are public.
#pragma once

#include <cmath>

#include "present/pictures.h"
#include "session/json.h"

namespace fleetprof {

// It keeps a reply of floats short.
inline double RoundedToNs(double ms) { return std::round(ms * 1e6) / 1e6; }

// The measures of which a heat map has something to show.
std::vector<Measure> MeasuresIn(const StepGrid& grid);

Json StepBarsJson(const StepGrid& grid, StepRange range, size_t most_bars);
Json HeatJson(const StepGrid& grid, StepRange range, size_t most_columns,
              const HeatRequest& request);

}  // namespace fleetprof
