#include "analysis/host/latency.h"

#include <algorithm>

#include "model/numbers.h"

namespace fleetprof {

std::optional<Latency> LatencyOf(std::span<const RequestSpans> hosts) {
  std::vector<double> sorted_ms;
  double per_second = 0;
  for (const RequestSpans& host : hosts) {
    for (const Interval& request : host.list) sorted_ms.push_back(ToMs(request.length()));
    per_second += RequestsPerSecond(host.list);
  }
  if (sorted_ms.empty()) return std::nullopt;
  std::ranges::sort(sorted_ms);
  const auto at = [&](uint32_t per_mille) {
    return sorted_ms[PercentileIndex(sorted_ms.size(), per_mille)];
  };
  return Latency{sorted_ms.size(), Mean(sorted_ms), at(500), at(900), at(990), per_second};
}

size_t PercentileIndex(size_t count, uint32_t per_mille) {
  return std::min(count * per_mille / 1000, count - 1);
}

double RequestsPerSecond(std::span<const Interval> requests) {
  if (requests.empty()) return 0;
  const Picos begin = std::ranges::min(requests, {}, &Interval::begin).begin;
  const Picos end = std::ranges::max(requests, {}, &Interval::end).end;
  return 1000 * static_cast<double>(requests.size()) / ToMs(end - begin);
}

}  // namespace fleetprof
