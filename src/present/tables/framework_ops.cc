#include <algorithm>

#include "analysis/host/op_groups.h"
#include "analysis/host/rates.h"
#include "base/pages.h"
#include "base/parallel_blocks.h"
#include "present/tables/op_columns.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct FrameworkRow {
  std::string_view name;
  std::string_view type;
  std::string_view source;
  OpTotals totals;
  bool is_idle = false;
  bool multiplies_matrices = false;
  std::string_view inputs;
};

std::string_view NameInFramework(const OpFacts& op) {
  return op.framework_op.empty() ? op.key.name : op.framework_op;
}

FrameworkRow Sum(const OpGroup& group) {
  FrameworkRow row{.name = NameInFramework(*group.ops[0].facts),
                   .inputs = group.ops[0].facts->inputs};
  for (const auto& [facts, totals] : group.ops) {
    row.totals.Add(totals);
    if (row.type.empty()) row.type = facts->framework_type;
    if (row.source.empty()) row.source = facts->source;
    row.multiplies_matrices = row.multiplies_matrices || facts->multiplies_matrices;
  }

  // Within a program, one call of it runs each of its ops. Outside, each call has a first kernel.
  row.totals.count = 0;
  for (const OpGroup& program : GroupOps(group.ops, ProgramOf)) {
    uint64_t most = 0;
    uint64_t begun = 0;
    for (const SessionOps::Entry& op : program.ops) {
      if (op.facts->is_bare_kernel) begun += op.totals.calls;
      if (!op.facts->is_bare_kernel) most = std::max(most, op.totals.count);
    }
    row.totals.count += std::max(most, begun);
  }
  return row;
}

Cells CellsOf(std::string_view place, const FrameworkRow& row, double so_far, double whole) {
  const OpTotals& totals = row.totals;
  const Rates rates(totals);
  const bool on_gpu = totals.kernels > 0;
  constexpr size_t kColumns = 23;  // It only spares the row from growing.
  Cells cells;
  cells.reserve(kColumns);
  Extend(cells, {place, TextOrNone(row.type), row.is_idle ? Cell() : Cell(totals.count)});
  AddTimeCells(totals, Ratio(totals.self, whole), Ratio(so_far, whole), cells);
  AddWorkCells(totals.work, rates, cells);
  Extend(cells, {rates.intensity, rates.bound_by,
                 on_gpu ? EligibleCell(row.multiplies_matrices || totals.on_tensor_cores > 0,
                                       totals.maybe_on_tensor_cores > 0)
                        : Cell(),
                 on_gpu && totals.maybe_on_tensor_cores <= totals.total / 100
                     ? Ratio(totals.on_tensor_cores, totals.total)
                     : Cell(),
                 row.is_idle ? Cell() : Ratio(totals.eager, totals.total), TextOrNone(row.source),
                 row.name, TextOrNone(row.inputs)});
  return cells;
}

void AddRows(std::string_view place, std::span<const SessionOps::Entry> ops, double idle,
             Rows& rows) {
  if (ops.empty()) return;
  const std::vector<OpGroup> groups = GroupOps(ops, [](const OpFacts& op) {
    return std::pair(NameInFramework(op), std::string_view(op.key.signature));
  });
  std::vector<FrameworkRow> all = WithRoomFor<FrameworkRow>(groups.size() + 1);
  all.resize(groups.size());
  ParallelForBlocks(all.size(), [&](size_t i) { all[i] = Sum(groups[i]); });
  double whole = idle;
  for (const OpGroup& group : groups) whole += group.sum.self;
  const auto shorter =
      std::ranges::find_if(all, [&](const FrameworkRow& row) { return row.totals.self < idle; });
  all.insert(shorter, {"IDLE", "IDLE", {}, {.total = idle, .self = idle}, true});
  std::vector<double> so_far;
  so_far.reserve(all.size());
  for (const FrameworkRow& row : all)
    so_far.push_back((so_far.empty() ? 0 : so_far.back()) + row.totals.self);
  const size_t first = rows.size();
  rows.resize(first + all.size());
  ParallelForBlocks(all.size(),
                    [&](size_t i) { rows[first + i] = CellsOf(place, all[i], so_far[i], whole); });
}

absl::StatusOr<Answer> ReduceFrameworkOps(const SessionView&, HostOpsParts hosts) {
  const SessionOps ops(hosts);
  Answer answer{.notes = ops.notes};
  AddRows("device", ops.on_devices, ops.device_idle, answer.rows);
  AddRows("host", ops.on_hosts, ops.host_idle, answer.rows);
  return answer;
}

}  // namespace

TableDefinition FrameworkOpsTable() {
  std::vector<TableColumn> columns = {
      {"place", Unit::kText, "`device` or `host`; shares add up to 1 within each"},
      {"type", Unit::kText, "Such as `MatMul` or `dot_general`; `IDLE` for time with no op"},
      {"count", Unit::kCount, "Calls, on all devices or threads"}};
  AddTimeColumns("call", "Of the place's self time, idle time included",
                 "Of this row and the place's above it", columns);
  AddWorkColumns("call", columns);
  Extend(
      columns,
      {IntensityColumn(),
       BoundByColumn(),
       {"tensor_core_eligible", Unit::kFlag, "On a GPU, whether it multiplies matrices", kDetail},
       {"tensor_core_share", Unit::kShare,
        "Of its time, in kernels that use them; absent if over 1% is unknown", kDetail},
       {"eager_share", Unit::kShare, "Of its time, in TensorFlow's eager mode", kDetail},
       {"source", Unit::kLongText, "The line of its longest op that has one", kDetail},
       {"name", Unit::kLongText, "With its scopes; the op's own if no framework op is known"},
       {"inputs", Unit::kLongText,
        "PyTorch's tensors; an op has a row for each set of them and each line that calls it",
        kWhereKnown}});
  return {.name = "framework_ops",
          .question = "Which of the framework's ops cost most?",
          .why_empty = "no op was recorded, on a device or on the host",
          .columns = std::move(columns),
          .recipe = {MeasureOps, ReduceFrameworkOps},
          .needs_only_steps = true};
}

}  // namespace fleetprof
