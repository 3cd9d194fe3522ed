// How long a server takes over its requests, cheaply enough for every summary.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/intervals.h"

namespace fleetprof {

// One host's requests, in order of their starts.
struct RequestSpans {
  std::vector<Interval> list;
};

struct Latency {
  uint64_t count;
  double mean_ms;
  double p50_ms;
  double p90_ms;
  double p99_ms;
  double per_second;  // The sum of the hosts' rates.
};

// Over all the hosts' requests; nothing if there are none.
std::optional<Latency> LatencyOf(std::span<const RequestSpans> hosts);

// The index of a percentile among `count` sorted values, so that it is a request that happened.
size_t PercentileIndex(size_t count, uint32_t per_mille);

// From the first one's start to the last one's end; 0 with none.
double RequestsPerSecond(std::span<const Interval> requests);

}  // namespace fleetprof
