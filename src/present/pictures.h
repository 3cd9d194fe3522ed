// A step grid cut down to what a screen can show. Where a pixel stands for several steps or hosts
// it takes the worst of them, so one slow step or late host is never averaged away.
#pragma once

#include <span>
#include <string_view>

#include "analysis/job/step_grid.h"

namespace fleetprof {

// A run of the grid's steps that shares one bar, or one column.
using StepBin = std::span<const JobStep>;

// The steps in `range`, in at most `most` bins of near-equal size.
std::vector<StepBin> BinSteps(const StepGrid& grid, StepRange range, size_t most);

// Of the counted steps, if there are any.
const JobStep& SlowestOf(StepBin bin);

// What a heat map can show: lateness, waiting, the step's time or one of its parts.
class Measure {
 public:
  static std::vector<Measure> All();
  static Measure Lateness() { return Measure(0); }

  std::string_view name() const;
  float Of(const HostStep& step) const;
  // Whether some step has more than none of it, so that there is something to see.
  bool OccursIn(const StepGrid& grid) const;

 private:
  explicit Measure(size_t index) : index_(index) {}

  size_t index_;
};

struct HeatRequest {
  Measure measure;
  // Hosts with the greatest mean of it come first. Without it they keep the session's order.
  std::optional<Measure> order;
  // The places in that order of the hosts to show, both included.
  size_t first_place = 0;
  size_t last_place = SIZE_MAX;
  size_t most_rows = 1;
};

struct HeatCell {
  size_t host = 0;
  const HostStep* step = nullptr;  // The worst. Null if none was measured.
};

struct HeatRow {
  size_t first_place;
  size_t last_place;
  size_t worst_host;  // By its mean.
  std::optional<double> worst_mean_ms;
  std::vector<HeatCell> cells;  // Beside the bins.
};

struct HeatMap {
  std::vector<HeatRow> rows;
  // The ends of the colour scale. Rare cells lie above it.
  double low_ms = 0;
  double high_ms = 0;
};

// It points into the grid.
HeatMap MakeHeatMap(const StepGrid& grid, std::span<const StepBin> bins,
                    const HeatRequest& request);

}  // namespace fleetprof
