// How fast work was done, and how near that is to the hardware's limits.
#pragma once

#include <optional>
#include <string_view>

#include "model/op_facts.h"

namespace fleetprof {

// Each has no value where something that it needs is not known.
struct Rates {
  explicit Rates(const OpTotals& totals);

  std::optional<double> gflop_per_s;
  std::optional<double> normalized_gflop_per_s;
  std::optional<double> gb_per_s;
  ByMemoryPath gb_per_s_on;
  std::optional<double> intensity;  // FLOPs a byte.
  ByMemoryPath intensity_on;

  // Shares of the peaks, which are not capped at 1.
  std::optional<double> flops_utilization;
  ByMemoryPath utilization_of;
  std::optional<double> memory_utilization;  // Of the busiest path.
  std::optional<double> efficiency;          // The larger of it and the FLOPs'.
  std::optional<std::string_view> bound_by;  // What `efficiency` is a share of.
};

}  // namespace fleetprof
