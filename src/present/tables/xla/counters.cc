#include "import/xla/hardware/counters.h"

#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct NamedSeries {
  std::string device;
  std::string line;
  int64_t sample;
  CounterSeries series;
};
using Counters = std::vector<NamedSeries>;

absl::StatusOr<Counters> MapCounters(const HostView& host) {
  FP_ASSIGN_OR_RETURN(std::vector<CounterSeries> all, ReadCounters(host));
  Counters counters;
  for (CounterSeries& series : all) {
    const Plane& plane = host.trace.planes[series.plane];
    const Track& track = plane.tracks[series.track];
    counters.push_back({std::string(DeviceName(plane)), track.name, track.id, std::move(series)});
  }
  return counters;
}

// A counter may need all 64 bits.
Cell ExactNumber(const ArgumentView& number) {
  if (const auto* count = std::get_if<uint64_t>(&number.value())) return *count;
  if (const auto* whole = std::get_if<int64_t>(&number.value())) return *whole;
  return number.Number();
}

absl::StatusOr<Answer> ReduceCounters(const SessionView&,
                                      std::span<const HostPart<Counters>> hosts) {
  Rows rows;
  for (const HostPart<Counters>& host : hosts) {
    for (const auto& [device, line, sample, series] : host.part) {
      for (const auto& [time, value] : series.readings) {
        rows.push_back({host.host.name, device, time ? Cell(host.SessionMs(*time)) : Cell(),
                        ExactNumber(value), std::to_string(sample), TextOrNone(line), series.name,
                        TextOrNone(series.set), TextOrNone(series.description)});
      }
    }
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition CountersTable() {
  return {.name = "counters",
          .question = "What did the hardware counters read?",
          .why_empty = "the capture recorded no hardware counters",
          .columns = {{"host", Unit::kText, "The name of its file"},
                      {"device", Unit::kText, "Such as `TPU:0`"},
                      {"start_ms", Unit::kMilliseconds, "On the session's clock"},
                      {"value", Unit::kNumber, "As recorded"},
                      {"sample", Unit::kText, "The id of its line", kDetail},
                      {"line", Unit::kLongText,
                       "The kernel that was measured, or `_counters_` for periodic samples"},
                      {"counter", Unit::kLongText, "Its name"},
                      {"set", Unit::kText, "The sets of counters that it belongs to", kDetail},
                      {"description", Unit::kLongText, "The profiler's own", kDetail}},
          .recipe = {MapCounters, ReduceCounters},
          .reads_all_hosts = true};
}

}  // namespace fleetprof
