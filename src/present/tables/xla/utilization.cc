#include "analysis/xla/utilization.h"

#include <map>

#include "import/xla/hardware/counters.h"
#include "import/xla/ops/device_models.h"
#include "present/tables/definition.h"

namespace fleetprof {
namespace {

absl::StatusOr<Rows> MapUtilization(const HostView& host) {
  FP_ASSIGN_OR_RETURN(const std::vector<CounterSeries> all, ReadCounters(host));
  std::map<std::pair<size_t, size_t>, CounterValues> samples;
  for (const CounterSeries& series : all) {
    samples[{series.plane, series.track}][series.name] =
        series.readings.back().value.Number().value_or(0);
  }
  Rows rows;
  for (const auto& [place, counters] : samples) {
    const Plane& plane = host.trace.planes[place.first];
    const Track& track = plane.tracks[place.second];
    // Periodic samples cover no one span of cycles.
    if (track.name == kPeriodicCountersLine) continue;
    for (UnitUse& use : UseOfUnits(ModelOf(plane).name, counters)) {
      rows.push_back({host.summary.name, DeviceName(plane), std::to_string(track.id),
                      TextOrNone(use.core), std::move(use.unit),
                      Ratio(use.achieved, use.peak.value_or(0)), use.achieved, use.peak,
                      use.measure, TextOrNone(track.name)});
    }
  }
  return rows;
}

absl::StatusOr<Answer> ReduceUtilization(const SessionView&,
                                         std::span<const HostPart<Rows>> hosts) {
  Rows rows;
  for (const HostPart<Rows>& host : hosts) {
    rows.insert(rows.end(), host.part.begin(), host.part.end());
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition UtilizationTable() {
  return {
      .name = "utilization",
      .question = "How busy is each unit of a TPU?",
      .why_empty = "it needs the hardware counters of a TPU v6e or v7x",
      .columns = {{"host", Unit::kText, "The name of its file"},
                  {"device", Unit::kText, "Such as `TPU:0`"},
                  {"sample", Unit::kText, "As in `counters`"},
                  {"core", Unit::kText, "A TensorCore or SparseCore; absent for the chip's links"},
                  {"unit", Unit::kText, "What is measured"},
                  {"share", Unit::kShare, "Achieved over peak"},
                  {"achieved", Unit::kLargeCount, "During the sample"},
                  {"peak", Unit::kLargeCount, "The most that the sample's cycles allow"},
                  {"measure", Unit::kText, "`cycles`, `instructions` or `bytes`"},
                  {"line", Unit::kLongText, "The kernel that was measured"}},
      .recipe = {MapUtilization, ReduceUtilization},
      .needs_only_steps = true};
}

}  // namespace fleetprof
