#include "analysis/job/hardware.h"
#include <fmt/format.h>
#include <algorithm>
#include <set>
#include "model/numbers.h"

namespace fleetprof {
namespace {

// The time that the host's FLOPs were counted over.
double CountedSeconds(const HostSummary& host) {
  const StepRange measured = host.steps.Measured();
  if (host.steps.Count(measured) == 0) return host.breakdown->capture.Total() / 1000;
  // A lone step's marker may also hold the wait for the work before it.
  double ms = 0;
  for (size_t i = 0; i < host.steps.list.size(); ++i) {
    if (measured.Holds(host.steps.list[i])) ms += host.breakdown->steps[i].Total();
  }
  return ms / 1000;
}

}  // namespace

std::optional<double> Hardware::FlopsPerSecond() const {
  return IsCountWhole() ? std::optional(counted_flops_per_second) : std::nullopt;
}

std::optional<double> Hardware::LeastFlopsPerSecond() const {
  const bool tells = IsCountWhole() || (unknown_share <= 0.5 && peak_flops_per_second &&
                                        counted_flops_per_second >= 0.01 * *peak_flops_per_second);
  return tells ? std::optional(counted_flops_per_second) : std::nullopt;
}

std::optional<double> Hardware::FlopsUtilization() const {
  if (!IsCountWhole() || !peak_flops_per_second) return std::nullopt;
  return counted_normalized_flops_per_second / *peak_flops_per_second;
}

Hardware DescribeHardware(std::span<const HostSummary> hosts, const WorldSize& world) {
  Hardware all{.is_accelerator = std::ranges::any_of(
                   hosts, [](const HostSummary& host) { return host.chip.is_accelerator; })};
  std::set<std::string_view> chips;
  std::optional<double> peaks = 0;
  FlopCount sum;
  for (const HostSummary& host : hosts) {
    if (!host.breakdown || host.chip.is_accelerator != all.is_accelerator) continue;
    const size_t units = host.unit_names.size();
    chips.insert(host.chip.name);
    all.devices_used += units;
    peaks =
        peaks && host.chip.peak_gflop_per_s > 0
            ? std::optional(*peaks + 1e9 * *host.chip.peak_gflop_per_s * static_cast<double>(units))
            : std::nullopt;
    if (const double seconds = CountedSeconds(host); seconds > 0) {
      sum.flops += host.ops.flops.flops / seconds;
      sum.normalized_flops += host.ops.flops.normalized_flops / seconds;
      sum.op_ms += host.ops.flops.op_ms;
      sum.unknown_ms += host.ops.flops.unknown_ms;
    }
    const std::optional<MemoryOutline::Peak>& peak = host.memory.peak;
    if (peak && (!all.memory || peak->bytes > all.memory->peak.bytes)) {
      all.memory = {host.name, *peak};
      all.memory_capacity_bytes =
          peak->capacity_bytes > 0 ? peak->capacity_bytes : host.chip.memory_bytes;
    } else if (!all.memory && !all.memory_capacity_bytes) {
      all.memory_capacity_bytes = host.chip.memory_bytes;
    }
  }
  if (all.devices_used == 0) return all;
  const auto devices = static_cast<double>(all.devices_used);
  all.chip = fmt::format("{}", fmt::join(chips, ", "));
  all.devices_of_job = world.counts_ranks ? devices * static_cast<double>(world.expected) /
                                                static_cast<double>(world.present)
                                          : devices + static_cast<double>(world.missing());
  if (peaks) all.peak_flops_per_second = *peaks / devices;
  all.counted_flops_per_second = sum.flops / devices;
  all.counted_normalized_flops_per_second = sum.normalized_flops / devices;
  if (sum.op_ms > 0) all.unknown_share = sum.unknown_ms / sum.op_ms;
  return all;
}

Throughput::Throughput(const ModelWork& work, const Hardware& hardware,
                       std::optional<double> step_ms) {
  if (!(step_ms > 0)) return;
  const double seconds = *step_ms / 1000;
  if (work.tokens) tokens_per_second = *work.tokens / seconds;
  if (work.flops && hardware.peak_flops_per_second)
    mfu = *work.flops / seconds / (hardware.devices_of_job * *hardware.peak_flops_per_second);
}

}  // namespace fleetprof
