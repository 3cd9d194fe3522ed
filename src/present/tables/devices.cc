#include <algorithm>

#include "analysis/host/op_totals.h"
#include "analysis/host/rates.h"
#include "base/text.h"
#include "model/numbers.h"
#include "present/tables/op_columns.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

Cells RowOf(std::string_view host, const DeviceUse& device) {
  const DeviceModel& model = device.model;
  const Peaks& peaks = model.peaks;
  const Rates rates({.total = device.span, .work = device.work, .peaks = peaks});
  return {host,
          DeviceName(device.name),
          model.name,
          model.cores,
          model.clock_ghz,
          model.memory_bytes,
          peaks.gflop_per_s,
          peaks.gb_per_s[kHbm],
          peaks.gb_per_s[kCmemRead],
          peaks.gb_per_s[kCmemWrite],
          peaks.gb_per_s[kVmemRead],
          peaks.gb_per_s[kVmemWrite],
          model.shared_memory_gb_per_s,
          peaks.RidgePoint(),
          ToMs(device.span),
          ToMs(device.busy),
          Ratio(device.busy, device.span),
          Ratio(device.span - device.busy, device.span),
          device.duty_cycle,
          rates.flops_utilization,
          rates.utilization_of[kHbm],
          device.mxu_utilization,
          device.hbm_utilization};
}

absl::StatusOr<Answer> ReduceDevices(const SessionView&, HostOpsParts hosts) {
  Answer answer;
  bool lacks_work = false;
  for (const HostPart<HostOps>& host : hosts) {
    std::vector<DeviceUse> devices = host.part.devices;
    std::ranges::stable_sort(devices, NaturalLess, &DeviceUse::name);
    for (const DeviceUse& device : devices) answer.rows.push_back(RowOf(host.host.name, device));
    NoteMissingPeaks(devices, answer.notes);
    lacks_work = lacks_work || std::ranges::any_of(devices, &DeviceUse::lacks_work);
  }
  if (lacks_work) {
    answer.notes.emplace_back(
        "Utilization is absent where the shapes of much of the work are not recorded: without "
        "record_shapes=True, in a graph's replay, or if it was launched before the capture, which "
        "--steps leaves out.");
  }
  return answer;
}

}  // namespace

TableDefinition DevicesTable() {
  constexpr Unit kRate = Unit::kDecimal;
  return {
      .name = "devices",
      .question = "What are the devices, and how busy was each?",
      .why_empty = "it has no accelerator, and no compiled program ran on a CPU",
      .columns =
          {{"host", Unit::kText, "Its file's name"},
           {"device", Unit::kText, "A GPU, a TPU's core, or one of XLA's CPU devices"},
           {"type", Unit::kText, "Its model, or else its architecture"},
           {"cores", Unit::kCount, "A GPU's multiprocessors or compute units", kDetail},
           {"clock_ghz", kRate, "A GPU's highest", kDetail},
           {"memory_bytes", Unit::kBytes, "A GPU's", kDetail},
           {"peak_gflop_per_s", kRate, "For dense 16-bit matrix products"},
           {"peak_hbm_gb_per_s", kRate, "To and from main memory"},
           {"peak_cmem_read_gb_per_s", kRate, "From a TPU's common memory", kDetail},
           {"peak_cmem_write_gb_per_s", kRate, "To it", kDetail},
           {"peak_vmem_read_gb_per_s", kRate, "From a TPU's vector memory", kDetail},
           {"peak_vmem_write_gb_per_s", kRate, "To it", kDetail},
           {"peak_shared_gb_per_s", kRate, "To and from a GPU's shared memory", kDetail},
           {"ridge_flops_per_byte", kRate, "The intensity that the compute peak needs", kDetail},
           {"span_ms", Unit::kMilliseconds, "From its first op or step to its last"},
           {"busy_ms", Unit::kMilliseconds, "The part in which some op or copy ran", kDetail},
           {"busy_share", Unit::kShare, "Of the span; absent if nothing ran"},
           {"idle_share", Unit::kShare, "The rest", kDetail},
           {"duty_cycle", Unit::kShare, "A TPU's time in ops that do not only wait for the host"},
           {"flops_utilization", Unit::kShare, "Its ops' known FLOPs over the span, of the peak"},
           {"hbm_utilization", Unit::kShare, "The same for their bytes", kDetail},
           {"recorded_mxu_utilization", Unit::kShare, "The profiler's, for the host", kDetail},
           {"recorded_hbm_utilization", Unit::kShare, "The profiler's, for the host", kDetail}},
      .recipe = {MeasureOps, ReduceDevices},
      .needs_only_steps = true};
}

}  // namespace fleetprof
