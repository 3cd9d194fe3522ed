#include "analysis/host/op_totals.h"
#include "analysis/host/rates.h"
#include "present/tables/op_columns.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

Cells RowOf(std::string_view scope, const OpFacts* op, const OpTotals& totals,
            const SessionOps& session) {
  const OpFacts none;
  const OpFacts& facts = op ? *op : none;
  const Rates rates(totals);
  std::optional<double> attainable;
  if (rates.gflop_per_s && rates.efficiency > 0)
    attainable = *rates.gflop_per_s / *rates.efficiency;
  Cells row = {scope,
               TextOrNone(facts.key.program),
               ProgramIdCell(facts.key),
               TextOrNone(facts.key.name),
               TextOrNone(facts.category),
               op ? Cell(totals.count) : Cell(),
               ToUs(totals.total),
               Ratio(ToUs(totals.total), static_cast<double>(session.device_count)),
               ToUs(totals.self),
               Ratio(totals.self, session.DeviceTime()),
               EstimatedCell(totals.work),
               rates.gflop_per_s,
               rates.normalized_gflop_per_s,
               attainable,
               totals.peaks.gflop_per_s,
               rates.gb_per_s,
               rates.intensity,
               totals.peaks.RidgePoint(),
               rates.flops_utilization,
               rates.memory_utilization,
               rates.efficiency,
               rates.bound_by};
  for (size_t path = 0; path < kMemoryPaths; ++path) {
    row.insert(row.end(),
               {rates.gb_per_s_on[path], rates.intensity_on[path], totals.peaks.gb_per_s[path]});
  }
  row.insert(row.end(),
             {TextOrNone(facts.framework_op), TextOrNone(facts.source), TextOrNone(facts.inputs)});
  return row;
}

// Nothing if no op is an infeed or an outfeed.
std::optional<OpTotals> WithoutFeeds(const SessionOps& ops) {
  OpTotals rest;
  std::optional<double> feeding;
  for (const auto& [facts, totals] : ops.on_devices) {
    if (facts->category == "infeed" || facts->category == "outfeed") {
      AddKnown(feeding, totals.self);
    } else {
      rest.Add(totals.Own(*facts));
    }
  }
  if (!feeding) return std::nullopt;
  rest.total = std::max(ops.whole.total - *feeding, 0.0);
  rest.peaks = ops.whole.peaks;
  return rest;
}

absl::StatusOr<Answer> ReduceRoofline(const SessionView&, HostOpsParts hosts) {
  const SessionOps ops(hosts);
  if (ops.on_devices.empty()) return Answer();
  if (!ops.whole.work.flops && !ops.whole.work.bytes) {
    return Answer{.why_empty = "no op's FLOPs or bytes are known, since none has HLO"};
  }
  Answer answer{.notes = ops.notes};
  for (const HostPart<HostOps>& host : hosts) NoteMissingPeaks(host.part.devices, answer.notes);
  answer.rows.push_back(RowOf("all", nullptr, ops.whole, ops));
  if (const std::optional<OpTotals> rest = WithoutFeeds(ops)) {
    answer.rows.push_back(RowOf("no feeds", nullptr, *rest, ops));
  }
  for (const auto& [facts, totals] : ops.on_devices) {
    answer.rows.push_back(RowOf("op", facts, totals, ops));
  }
  return answer;
}

std::vector<TableColumn> Columns() {
  constexpr Unit kUs = Unit::kMicroseconds;
  constexpr Unit kRate = Unit::kDecimal;
  std::vector<TableColumn> columns = {
      {"scope", Unit::kText,
       "`all` the devices' time; that with `no feeds` in or out; or one `op`"},
      {"program", Unit::kText, "The compiled program that it belongs to"},
      {"program_id", Unit::kText, "It tells programs of one name apart", kDetail},
      {"op", Unit::kLongText, "As in `hlo_ops`"},
      {"category", Unit::kText, "As in `hlo_ops`", kDetail},
      {"count", Unit::kCount, "Executions, on all devices", kDetail},
      {"total_us", kUs, "The time that rates are over; for the whole, idle time is in it"},
      {"per_device_us", kUs, "That, for one device", kDetail},
      {"self_us", kUs, "Without the ops inside it, and without idle time", kDetail},
      {"share", Unit::kShare, "Of all ops' self time plus the devices' idle time", kDetail},
      {"estimated", Unit::kFlag, "Whether FLOPs and bytes are counted from the HLO", kDetail},
      {"gflop_per_s", kRate, "Of one device"},
      {"normalized_gflop_per_s", kRate, "Scaled to the cost of 16-bit FLOPs: the plot's y",
       kDetail},
      {"attainable_gflop_per_s", kRate, "`gflop_per_s` at an efficiency of 1", kDetail},
      {"peak_gflop_per_s", kRate, "Of one device: the plot's flat roof", kDetail},
      {"gb_per_s", kRate, "Of all memory", kDetail},
      {"flops_per_byte", kRate, "Operational intensity, in normalized FLOPs: the plot's x"},
      {"ridge_flops_per_byte", kRate, "Where the roof of HBM meets the flat one", kDetail},
      {"flops_utilization", Unit::kShare, "The normalized rate over its peak", kDetail},
      {"memory_utilization", Unit::kShare, "The same for the busiest path to memory", kDetail},
      {"efficiency", Unit::kShare, "The larger of those two; it is not capped at 1"},
      BoundByColumn()};
  constexpr std::pair<const char*, const char*> kPaths[kMemoryPaths] = {
      {"hbm", "To and from main memory"},
      {"cmem_read", "From a TPU's common memory"},
      {"cmem_write", "To it"},
      {"vmem_read", "From a TPU's vector memory"},
      {"vmem_write", "To it"}};
  for (const auto& [name, meaning] : kPaths) {
    const std::string path = name;
    columns.push_back({path + "_gb_per_s", kRate, meaning, kDetail});
    columns.push_back({path + "_flops_per_byte", kRate, "The intensity on that path", kDetail});
    columns.push_back({"peak_" + path + "_gb_per_s", kRate, "Its peak: a sloping roof", kDetail});
  }
  columns.push_back({"framework_op", Unit::kLongText, "What it was compiled from", kDetail});
  columns.push_back({"source", Unit::kLongText, "The line that it comes from, as file:line"});
  columns.push_back(InputsColumn(kDetail));
  return columns;
}

}  // namespace

TableDefinition RooflineTable() {
  return {.name = "roofline",
          .question = "Is the work bound by compute or by memory, and how near is it to the limit?",
          .why_empty = kNoDeviceOps,
          .columns = Columns(),
          .recipe = {MeasureOps, ReduceRoofline},
          .needs_only_steps = true};
}

}  // namespace fleetprof
