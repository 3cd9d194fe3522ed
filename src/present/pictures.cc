#include "present/pictures.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fleetprof {
namespace {

constexpr std::pair<std::string_view, float HostStep::*> kOwnMeasures[] = {
    {"lateness", &HostStep::late_ms},
    {"waiting", &HostStep::wait_ms},
    {"step", &HostStep::period_ms}};
constexpr size_t kFirstPart = std::size(kOwnMeasures);

// So that a job whose hosts differ only by jitter looks calm.
constexpr double kLeastScaleOfStep = 0.1;

template <typename AnyStep>
std::span<const AnyStep> Within(const std::vector<AnyStep>& steps, StepRange range) {
  const auto first = std::ranges::lower_bound(steps, range.first, {}, &AnyStep::number);
  const auto end = std::ranges::upper_bound(steps, range.last, {}, &AnyStep::number);
  return {first, std::max(first, end)};
}

std::optional<double> MeanOf(std::span<const HostStep> steps, Measure measure) {
  double sum = 0;
  double count = 0;
  for (const HostStep& step : steps) {
    const float ms = measure.Of(step);
    if (std::isnan(ms)) continue;
    sum += ms;
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

// Over all steps, so that a host keeps its place when the range of steps changes.
std::vector<size_t> HostsInOrder(const StepGrid& grid, std::optional<Measure> order) {
  std::vector<size_t> hosts(grid.hosts.size());
  std::iota(hosts.begin(), hosts.end(), 0);
  if (!order) return hosts;
  std::vector<std::optional<double>> means;
  means.reserve(hosts.size());
  for (const std::vector<HostStep>& steps : grid.hosts) means.push_back(MeanOf(steps, *order));
  std::ranges::stable_sort(hosts, std::greater(), [&](size_t h) { return means[h]; });
  return hosts;
}

void AddToRow(size_t host, std::span<const HostStep> steps, std::span<const StepBin> bins,
              Measure measure, HeatRow& row) {
  if (const std::optional<double> mean = MeanOf(steps, measure); mean > row.worst_mean_ms) {
    row.worst_mean_ms = mean;
    row.worst_host = host;
  }
  size_t bin = 0;
  for (const HostStep& step : steps) {
    while (step.number > bins[bin].back().number) ++bin;
    HeatCell& cell = row.cells[bin];
    const float ms = measure.Of(step);
    if (!std::isnan(ms) && (!cell.step || ms > measure.Of(*cell.step))) cell = {host, &step};
  }
}

// One step that compiles must not wash out a host that is always a little late. So the scale ends
// at the worst row's usual value, or at the 98th percentile if that is more.
void ChooseScale(std::span<const StepBin> bins, Measure measure, HeatMap& map) {
  std::vector<double> all;
  for (const HeatRow& row : map.rows) {
    std::vector<double> own;
    for (const HeatCell& cell : row.cells) {
      if (cell.step) own.push_back(measure.Of(*cell.step));
    }
    all.insert(all.end(), own.begin(), own.end());
    if (!own.empty()) map.high_ms = std::max(map.high_ms, Median(std::move(own)));
  }
  if (all.empty()) return;
  std::ranges::sort(all);
  std::vector<double> periods;
  for (const StepBin bin : bins) periods.push_back(bin.front().period_ms);
  map.low_ms = all.front();
  map.high_ms = std::max({map.high_ms, all[(all.size() - 1) * 98 / 100],
                          map.low_ms + kLeastScaleOfStep * Median(periods)});
}

}  // namespace

std::vector<StepBin> BinSteps(const StepGrid& grid, StepRange range, size_t most) {
  const StepBin steps = Within(grid.steps, range);
  const size_t count = std::min(steps.size(), most);
  std::vector<StepBin> bins;
  for (size_t i = 0; i < count; ++i) {
    const size_t first = i * steps.size() / count;
    bins.push_back(steps.subspan(first, (i + 1) * steps.size() / count - first));
  }
  return bins;
}

const JobStep& SlowestOf(StepBin bin) {
  return *std::ranges::max_element(
      bin, {}, [](const JobStep& step) { return std::pair(step.counted, step.period_ms); });
}

std::vector<Measure> Measure::All() {
  std::vector<Measure> all;
  for (size_t i = 0; i < kFirstPart + kBreakdownParts.size(); ++i) all.push_back(Measure(i));
  return all;
}

std::string_view Measure::name() const {
  return index_ < kFirstPart ? kOwnMeasures[index_].first
                             : kBreakdownParts[index_ - kFirstPart].key;
}

float Measure::Of(const HostStep& step) const {
  return index_ < kFirstPart ? step.*kOwnMeasures[index_].second
                             : step.part_ms[index_ - kFirstPart];
}

bool Measure::OccursIn(const StepGrid& grid) const {
  // That no one is late, or waits, is worth seeing.
  const auto shows = [&](const HostStep& step) {
    return index_ < kFirstPart ? Of(step) >= 0 : Of(step) > 0;
  };
  return std::ranges::any_of(grid.hosts,
                             [&](const auto& steps) { return std::ranges::any_of(steps, shows); });
}

HeatMap MakeHeatMap(const StepGrid& grid, std::span<const StepBin> bins,
                    const HeatRequest& request) {
  HeatMap map;
  if (bins.empty() || grid.hosts.empty()) return map;
  const size_t end = std::min(request.last_place, grid.hosts.size() - 1) + 1;
  if (request.first_place >= end) return map;
  const std::vector<size_t> hosts = HostsInOrder(grid, request.order);
  const StepRange range{bins.front().front().number, bins.back().back().number};
  const size_t shown = end - request.first_place;
  const size_t rows = std::min(shown, request.most_rows);
  for (size_t r = 0; r < rows; ++r) {
    const size_t first = request.first_place + r * shown / rows;
    HeatRow row{.first_place = first,
                .last_place = request.first_place + (r + 1) * shown / rows - 1,
                .worst_host = hosts[first],
                .cells = std::vector<HeatCell>(bins.size())};
    for (size_t place = first; place <= row.last_place; ++place) {
      AddToRow(hosts[place], Within(grid.hosts[hosts[place]], range), bins, request.measure, row);
    }
    map.rows.push_back(std::move(row));
  }
  ChooseScale(bins, request.measure, map);
  return map;
}

}  // namespace fleetprof
