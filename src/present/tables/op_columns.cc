#include "present/tables/op_columns.h"

#include "model/numbers.h"
#include "table/shorthands.h"

namespace fleetprof {

void AddTimeColumns(const std::string& each, const char* share, const char* cumulative,
                    std::vector<TableColumn>& columns) {
  constexpr Unit kUs = Unit::kMicroseconds;
  Extend(columns, {{"self_us", kUs, "Their time, less that of the ops inside them"},
                   {"share", Unit::kShare, share},
                   {"cumulative_share", Unit::kShare, cumulative, kDetail},
                   {"mean_self_us", kUs, "Of one " + each, kDetail},
                   {"total_us", kUs, "Their time, with that of the ops inside them", kDetail},
                   {"mean_us", kUs, "Of one " + each, kDetail}});
}

void AddTimeCells(const OpTotals& totals, const Cell& share, const Cell& cumulative, Cells& row) {
  const auto count = static_cast<double>(totals.count);
  Extend(row, {ToUs(totals.self), share, cumulative, Ratio(ToUs(totals.self), count),
               ToUs(totals.total), Ratio(ToUs(totals.total), count)});
}

void AddWorkColumns(const std::string& each, std::vector<TableColumn>& columns) {
  constexpr Unit kRate = Unit::kDecimal;
  Extend(columns,
         {{"flops", Unit::kLargeCount, "Of all " + each + "s", kDetail},
          {"bytes", Unit::kEstimatedBytes, "Read and written by all " + each + "s", kDetail},
          {"estimated", Unit::kFlag, "Whether those two are counted from shapes", kDetail},
          {"gflop_per_s", kRate, "`flops` over `total_us`"},
          {"normalized_gflop_per_s", kRate, "Scaled to the cost of 16-bit FLOPs", kDetail},
          {"gb_per_s", kRate, "`bytes` over `total_us`"}});
}

void AddWorkCells(const OpWork& work, const Rates& rates, Cells& row) {
  Extend(row, {work.flops, work.bytes, EstimatedCell(work), rates.gflop_per_s,
               rates.normalized_gflop_per_s, rates.gb_per_s});
}

void AddLayerColumns(std::vector<TableColumn>& columns) {
  Extend(columns, {{"layer", Unit::kLongText, "As in `layers`, with no repeats folded", kDetail},
                   {"pass", Unit::kText, "As in `layers`", kDetail}});
}

void AddLayerCells(const Layer& layer, Cells& row) {
  Extend(row, {TextOrNone(layer.path), NameOf(layer.pass)});
}

TableColumn IntensityColumn() {
  return {"flops_per_byte", Unit::kDecimal, "Operational intensity, in normalized FLOPs", kDetail};
}

TableColumn InputsColumn(TableColumn::Rank rank) {
  return {"inputs", Unit::kLongText, "The tensors of its op, in PyTorch", rank};
}

TableColumn BoundByColumn() {
  return {"bound_by", Unit::kText, "The peak that it comes nearest: `compute`, `HBM` and so on"};
}

Cell EstimatedCell(const OpWork& work) {
  return work.bytes || work.flops ? Cell(work.estimated) : Cell();
}

}  // namespace fleetprof
