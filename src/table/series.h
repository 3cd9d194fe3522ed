// Thins a table's rows to the points that a picture of some width can show.
#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "table/table.h"

namespace fleetprof {

struct SeriesRequest {
  std::string x;
  std::string y;
  std::vector<std::string> by;  // Rows that agree in these columns form a series.
  size_t width = 1;             // In pixels.
  size_t most_series = 1;
  double from = -HUGE_VAL;
  double to = HUGE_VAL;
  bool first_peak = false;  // Of several equal ones. Otherwise the last.
};

struct SeriesPoint {
  double x;
  double y;
  size_t row;
};

struct Series {
  // In order of x: each pixel's first, lowest, highest and last, so no spike is lost. The last
  // point before the range leads them, since its value may hold on into the range.
  std::vector<SeriesPoint> points;
  SeriesPoint peak;  // In or out of the range.
};

struct SeriesSet {
  std::vector<Series> series;  // Those with the highest peaks, in that order.
  size_t count = 0;            // With those that were left out.
  double from = 0;             // The range that was asked for, or else that of all points.
  double to = 0;
};

// All rows of `whole` that are in a series with one of `rows` of `table`, which may be the same
// table. A level, such as memory in use, is wrong if some of its changes are left out.
absl::StatusOr<SpillVector<size_t>> WholeSeries(const Table& table, std::span<const size_t> rows,
                                                const Table& whole,
                                                const std::vector<std::string>& by);

// Of `rows`, those that have both an x and a y.
absl::StatusOr<SeriesSet> ThinToSeries(const Table& table, std::span<const size_t> rows,
                                       const SeriesRequest& request);

}  // namespace fleetprof
