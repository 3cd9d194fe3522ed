#include "analysis/diff/noise.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/host/latency.h"
#include "model/numbers.h"

namespace fleetprof {
namespace {

constexpr double kFalseAlarms = 0.05;

// `batches` are estimates of `value` from consecutive stretches of one series.
Estimate WithSpreadOf(double value, const std::vector<double>& batches) {
  if (batches.size() < kFewestSamples) return {.value = value};
  const auto count = static_cast<double>(batches.size());
  const double mean = std::accumulate(batches.begin(), batches.end(), 0.0) / count;
  double squares = 0;
  double products = 0;
  for (size_t i = 0; i < batches.size(); ++i) {
    squares += (batches[i] - mean) * (batches[i] - mean);
    if (i > 0) products += (batches[i] - mean) * (batches[i - 1] - mean);
  }
  if (squares == 0) return {value, 0.0, count - 1};
  // The correlation of neighbours comes out too low in a short series, by about this much.
  const double measured = products / squares;
  const double correlation = std::clamp(measured + (1 + 3 * measured) / count, 0.0, 1.0);
  const double independent =
      std::max<double>(count * (1 - correlation) / (1 + correlation), kFewestSamples);
  // Correlated values also lie closer to their own mean than to the true one.
  const double variance = squares / count * independent / (independent - 1);
  return {value, std::sqrt(variance / independent), independent - 1};
}

double Percentile(std::span<const double> values, uint32_t per_mille) {
  std::vector<double> copy(values.begin(), values.end());
  const auto at = copy.begin() + PercentileIndex(copy.size(), per_mille);
  std::nth_element(copy.begin(), at, copy.end());
  return *at;
}

Change ChangeAtRisk(const Estimate& a, const Estimate& b, double risk) {
  if (!a.error || !b.error) return {a.value, b.value};
  // std::hypot would make the packages need a newer glibc.
  const double error = std::sqrt(*a.error * *a.error + *b.error * *b.error);
  if (error == 0) return {a.value, b.value, kLeastMarginMs};
  const double freedom =
      1 / (std::pow(*a.error / error, 4) / a.freedom + std::pow(*b.error / error, 4) / b.freedom);
  return {a.value, b.value, std::max(error * StudentQuantile(freedom, risk / 2), kLeastMarginMs)};
}

}  // namespace

void Estimate::Add(const Estimate& other, double weight) {
  value += weight * other.value;
  error = error && other.error ? std::optional(*error + weight * *other.error) : std::nullopt;
  freedom = std::min(freedom, other.freedom);
}

std::vector<size_t> BatchEdges(size_t count, size_t most) {
  const size_t batches = std::min(count, most);
  std::vector<size_t> edges = {0};
  for (size_t i = 1; i <= batches; ++i) edges.push_back(i * count / batches);
  return edges;
}

Estimate MeanOfBatches(std::span<const double> sums, std::span<const size_t> edges) {
  std::vector<double> means(sums.size());
  for (size_t i = 0; i < sums.size(); ++i) {
    means[i] = sums[i] / static_cast<double>(edges[i + 1] - edges[i]);
  }
  const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
  return WithSpreadOf(total / static_cast<double>(edges.back()), means);
}

Estimate MeanOfSeries(std::span<const double> values) {
  const std::vector<size_t> edges = BatchEdges(values.size());
  std::vector<double> sums(edges.size() - 1);
  for (size_t i = 0; i < sums.size(); ++i) {
    sums[i] = std::accumulate(values.begin() + edges[i], values.begin() + edges[i + 1], 0.0);
  }
  return MeanOfBatches(sums, edges);
}

Estimate PercentileOfSeries(std::span<const double> values, uint32_t per_mille) {
  constexpr size_t kInTail = 2;
  const size_t most = std::min(values.size() * (1000 - per_mille) / 1000 / kInTail, kMostBatches);
  const std::vector<size_t> edges = BatchEdges(values.size(), most);
  std::vector<double> batches(edges.size() - 1);
  for (size_t i = 0; i < batches.size(); ++i) {
    batches[i] = Percentile(values.subspan(edges[i], edges[i + 1] - edges[i]), per_mille);
  }
  return WithSpreadOf(Percentile(values, per_mille), batches);
}

Verdict Change::Judge() const {
  if (!margin) return Verdict::kUnknown;
  if (std::abs(Difference()) <= *margin) return Verdict::kWithinNoise;
  return b > a ? Verdict::kSlower : Verdict::kFaster;
}

Change ChangeBetween(const Estimate& a, const Estimate& b) {
  return ChangeAtRisk(a, b, kFalseAlarms);
}

std::vector<Change> ChangesBetween(std::span<const std::pair<Estimate, Estimate>> rows) {
  constexpr double kSharedEvenly = 0.1;
  const auto time_of = [](const auto& row) { return std::abs(row.first.value + row.second.value); };
  double total = 0;
  for (const auto& row : rows) total += time_of(row);
  std::vector<Change> changes;
  changes.reserve(rows.size());
  for (const auto& row : rows) {
    const double weight = kSharedEvenly / static_cast<double>(rows.size()) +
                          (total > 0 ? (1 - kSharedEvenly) * time_of(row) / total : 0);
    changes.push_back(ChangeAtRisk(row.first, row.second, kFalseAlarms * weight));
  }
  return changes;
}

}  // namespace fleetprof
