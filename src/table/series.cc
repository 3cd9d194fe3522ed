#include "table/series.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "table/arrange.h"

namespace fleetprof {
namespace {

using Points = std::vector<SeriesPoint>;

// The cells that tell a row's series.
struct SeriesKey {
  const Cells* row;
  std::span<const size_t> columns;

  bool operator<(const SeriesKey& other) const {
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto order = (*row)[columns[i]].value() <=> (*other.row)[other.columns[i]].value();
      if (std::is_lt(order) || std::is_gt(order)) return std::is_lt(order);
    }
    return false;
  }
};

absl::StatusOr<std::vector<size_t>> FindColumns(const Table& table,
                                                const std::vector<std::string>& names) {
  std::vector<size_t> columns;
  for (const std::string& name : names) {
    FP_ASSIGN_OR_RETURN(columns.emplace_back(), FindColumn(table, name));
  }
  return columns;
}

absl::StatusOr<std::vector<Series>> Group(const Table& table, std::span<const size_t> rows,
                                          const SeriesRequest& request) {
  FP_ASSIGN_OR_RETURN(const size_t x_column, FindColumn(table, request.x));
  FP_ASSIGN_OR_RETURN(const size_t y_column, FindColumn(table, request.y));
  FP_ASSIGN_OR_RETURN(const std::vector<size_t> by, FindColumns(table, request.by));
  std::map<SeriesKey, size_t> place_by_key;
  std::vector<Series> all;
  for (const size_t r : rows) {
    const std::optional<double> x = NumberOf(table.rows[r][x_column]);
    const std::optional<double> y = NumberOf(table.rows[r][y_column]);
    if (!x || !y) continue;
    const SeriesPoint point{*x, *y, r};
    const auto [entry, is_new] = place_by_key.try_emplace({&table.rows[r], by}, all.size());
    if (is_new) all.push_back({.peak = point});
    Series& series = all[entry->second];
    series.points.push_back(point);
    const bool wins_tie = request.first_peak ? *x < series.peak.x : *x >= series.peak.x;
    if (*y > series.peak.y || (*y == series.peak.y && wins_tie)) series.peak = point;
  }
  return all;
}

Points Thin(const Points& points, double from, double to, size_t width) {
  const double pixels = static_cast<double>(width);
  const auto pixel_of = [&](const SeriesPoint& point) {
    return to > from ? std::min(std::floor((point.x - from) / (to - from) * pixels), pixels - 1)
                     : 0;
  };
  auto first = std::ranges::lower_bound(points, from, {}, &SeriesPoint::x);
  const auto end = std::ranges::upper_bound(points, to, {}, &SeriesPoint::x);
  Points kept;
  if (first != points.begin()) kept.push_back(first[-1]);
  while (first < end) {
    const auto next = std::find_if(first + 1, end, [&, pixel = pixel_of(*first)](const auto& each) {
      return pixel_of(each) > pixel;
    });
    const auto [lowest, highest] = std::ranges::minmax_element(first, next, {}, &SeriesPoint::y);
    const std::array picked = {first, std::min(lowest, highest), std::max(lowest, highest),
                               next - 1};
    for (const auto point : picked) {
      if (kept.empty() || kept.back().row != point->row) kept.push_back(*point);
    }
    first = next;
  }
  return kept;
}

}  // namespace

absl::StatusOr<SpillVector<size_t>> WholeSeries(const Table& table, std::span<const size_t> rows,
                                                const Table& whole,
                                                const std::vector<std::string>& by) {
  FP_ASSIGN_OR_RETURN(const std::vector<size_t> own_columns, FindColumns(table, by));
  FP_ASSIGN_OR_RETURN(const std::vector<size_t> whole_columns, FindColumns(whole, by));
  std::set<SeriesKey> chosen;
  for (const size_t r : rows) chosen.insert({&table.rows[r], own_columns});
  SpillVector<size_t> all;
  for (size_t r = 0; r < whole.rows.size(); ++r) {
    if (chosen.contains({&whole.rows[r], whole_columns})) all.push_back(r);
  }
  return all;
}

absl::StatusOr<SeriesSet> ThinToSeries(const Table& table, std::span<const size_t> rows,
                                       const SeriesRequest& request) {
  FP_ASSIGN_OR_RETURN(std::vector<Series> all, Group(table, rows, request));
  if (all.empty()) return SeriesSet();
  SeriesSet set{.count = all.size(), .from = HUGE_VAL, .to = -HUGE_VAL};
  std::ranges::stable_sort(all, std::greater(), [](const Series& each) { return each.peak.y; });
  all.resize(std::min(all.size(), request.most_series));
  for (Series& series : all) {
    if (!std::ranges::is_sorted(series.points, {}, &SeriesPoint::x)) {
      std::ranges::stable_sort(series.points, {}, &SeriesPoint::x);
    }
    set.from = std::min(set.from, series.points.front().x);
    set.to = std::max(set.to, series.points.back().x);
  }
  if (std::isfinite(request.from)) set.from = request.from;
  if (std::isfinite(request.to)) set.to = request.to;
  for (Series& series : all) series.points = Thin(series.points, set.from, set.to, request.width);
  set.series = std::move(all);
  return set;
}

}  // namespace fleetprof
