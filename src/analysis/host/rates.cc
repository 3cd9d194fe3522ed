#include "analysis/host/rates.h"

#include <algorithm>

#include "model/numbers.h"

namespace fleetprof {
namespace {

std::optional<double> Divide(std::optional<double> part, std::optional<double> whole) {
  return part && whole > 0 ? std::optional(*part / *whole) : std::nullopt;
}

}  // namespace

Rates::Rates(const OpTotals& totals) {
  const OpWork& work = totals.work;
  const double ns = totals.is_hidden ? 0 : ToNs(totals.total);
  gflop_per_s = Divide(work.flops, ns);
  normalized_gflop_per_s = Divide(work.normalized_flops, ns);
  gb_per_s = Divide(work.bytes, ns);
  intensity = Divide(work.normalized_flops, work.bytes);
  flops_utilization = Divide(normalized_gflop_per_s, totals.peaks.gflop_per_s);
  for (size_t path = 0; path < kMemoryPaths; ++path) {
    gb_per_s_on[path] = Divide(work.bytes_on[path], ns);
    intensity_on[path] = Divide(work.normalized_flops, work.bytes_on[path]);
    utilization_of[path] = Divide(gb_per_s_on[path], totals.peaks.gb_per_s[path]);
  }
  const auto busiest = std::ranges::max_element(utilization_of);
  memory_utilization = *busiest;

  // With one side unknown, the other would win by default.
  if (!memory_utilization || !(flops_utilization || work.flops == 0)) return;
  efficiency = std::max(flops_utilization, memory_utilization);
  if (efficiency == 0) return;
  constexpr std::string_view kNames[] = {"HBM", "CMEM read", "CMEM write", "VMEM read",
                                         "VMEM write"};
  bound_by = efficiency == flops_utilization ? "compute" : kNames[busiest - utilization_of.begin()];
}

}  // namespace fleetprof
