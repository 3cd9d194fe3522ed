#include <map>

#include "analysis/host/op_totals.h"
#include "analysis/host/rates.h"
#include "base/parallel_blocks.h"
#include "base/text.h"
#include "import/xla/ops/describer.h"
#include "present/tables/op_columns.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

bool IsRematerialised(const OpFacts& op) {
  return Contains(op.key.name, ".remat") || Contains(op.framework_op, "rematted_computation");
}

bool IsOutsideCompilation(const OpFacts& op, std::string_view expression) {
  return op.framework_type == "XlaSendToHost" || op.framework_type == "XlaRecvFromHost" ||
         (Contains(expression, "send-done(") && Contains(expression, "is_host_transfer=true"));
}

Cells RowOf(const SessionOps::Entry& op, const Cell& share, const Cell& cumulative) {
  const OpFacts& facts = *op.facts;
  const OpTotals& totals = op.totals;
  const Rates rates(totals);
  const bool is_sparse = facts.key.place == Op::Place::kSparseCore;
  const std::string expression = ExpressionOf(facts);
  constexpr size_t kColumns = 36;  // It only spares the row from growing.
  Cells row;
  row.reserve(kColumns);
  Extend(row, {TextOrNone(facts.key.program), ProgramIdCell(facts.key), facts.key.name,
               TextOrNone(facts.category), totals.count,
               totals.kernels > 0 ? Cell(totals.kernels) : Cell()});
  AddTimeCells(totals, share, cumulative, row);
  row.push_back(totals.dma_stall ? Ratio(*totals.dma_stall, totals.total) : Cell());
  AddWorkCells(totals.work, rates, row);
  Extend(row, {rates.gb_per_s_on[kHbm], rates.gb_per_s_on[kCmemRead], rates.gb_per_s_on[kCmemWrite],
               rates.intensity, rates.bound_by, totals.joules, IsRematerialised(facts),
               IsOutsideCompilation(facts, expression), is_sparse,
               is_sparse ? TextOrNone(facts.key.scope) : Cell(), TextOrNone(facts.framework_op),
               TextOrNone(facts.source), TextOrNone(StackOf(facts)), TextOrNone(expression),
               TextOrNone(facts.inputs)});
  AddLayerCells(facts.layer, row);
  return row;
}

absl::StatusOr<Answer> ReduceHloOps(const SessionView&, HostOpsParts hosts) {
  const SessionOps ops(hosts);
  std::multimap<Op, const SessionOps::Entry*> children;
  for (const SessionOps::Entry& child : ops.on_sparse_cores) {
    const Op& key = child.facts->key;
    children.emplace(Op{.name = key.scope, .program_id = key.program_id, .program = key.program},
                     &child);
  }

  struct Listed {
    const SessionOps::Entry* op;
    std::optional<double> so_far;  // None for an op that has no share.
  };
  std::vector<Listed> listed;
  double so_far = 0;
  for (const SessionOps::Entry& op : ops.on_devices) {
    listed.push_back({&op, so_far += op.totals.self});
    const auto [first, last] = children.equal_range(op.facts->key);
    for (auto child = first; child != last; ++child) listed.push_back({child->second});
    children.erase(first, last);
  }
  for (const auto& [parent, orphan] : children) listed.push_back({orphan});

  Answer answer{.rows = Rows(listed.size()), .notes = ops.notes};
  ParallelForBlocks(listed.size(), [&](size_t i) {
    const auto& [op, through] = listed[i];
    const double whole = through ? ops.DeviceTime() : 0;
    answer.rows[i] = RowOf(*op, Ratio(op->totals.self, whole), Ratio(through.value_or(0), whole));
  });
  return answer;
}

}  // namespace

TableDefinition HloOpsTable() {
  std::vector<TableColumn> columns = {
      {"program", Unit::kText, "The compiled program that it belongs to"},
      {"program_id", Unit::kText, "It tells programs of one name apart", kDetail},
      {"op", Unit::kLongText, "The HLO instruction, or a GPU kernel that belongs to none"},
      {"category", Unit::kText, "XLA's; else `kernel`, `collective kernel` or `memory copy`"},
      {"count", Unit::kCount, "Executions, on all devices"},
      {"kernels", Unit::kCount, "The GPU kernels and copies that they launched", kDetail}};
  AddTimeColumns("execution", "Of all ops' self time plus the devices' idle time",
                 "Of this row and those above it", columns);
  columns.push_back(
      {"dma_stall_share", Unit::kShare, "Of `total_us`, where a TPU recorded it", kDetail});
  AddWorkColumns("execution", columns);
  Extend(columns,
         {{"hbm_gb_per_s", Unit::kDecimal, "The part to and from main memory", kDetail},
          {"cmem_read_gb_per_s", Unit::kDecimal, "The part from a TPU's common memory", kDetail},
          {"cmem_write_gb_per_s", Unit::kDecimal, "The part to it", kDetail},
          IntensityColumn(),
          BoundByColumn(),
          {"joules", Unit::kDecimal, "Energy, where the profiler recorded it", kDetail},
          {"rematerialized", Unit::kFlag, "Whether it computes again to save memory", kDetail},
          {"outside_compilation", Unit::kFlag, "Whether it waits for an op on the host", kDetail},
          {"sparse_core", Unit::kFlag, "Whether it ran on one; then it has no share", kDetail},
          {"parent_op", Unit::kText, "The op that started it there, whose row it follows", kDetail},
          {"framework_op", Unit::kLongText, "What it was compiled from or launched by", kDetail},
          {"source", Unit::kLongText, "The line that it comes from, as file:line"},
          {"stack", Unit::kLongText, "The calls that lead there, the outermost first", kDetail},
          {"expression", Unit::kLongText, "Its HLO text", kDetail},
          InputsColumn(kDetail)});
  AddLayerColumns(columns);
  return {.name = "hlo_ops",
          .question = "Which compiled ops cost most?",
          .why_empty = kNoDeviceOps,
          .columns = std::move(columns),
          .recipe = {MeasureOps, ReduceHloOps},
          .needs_only_steps = true};
}

}  // namespace fleetprof
