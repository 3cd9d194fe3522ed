#include "analysis/host/layer_tree.h"
#include "present/tables/op_columns.h"
#include "present/tables/tree_rows.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceLayers(const SessionView& session, HostOpsParts hosts) {
  const SessionOps ops(hosts);
  const std::vector<LayerRow> layers = LayerTree(OpsOfJob(ops));
  double all = 0;
  for (const LayerRow& row : layers) all += row.self.time;
  TreeRows rows(session.focus);
  for (const LayerRow& row : layers) {
    const auto& [time, communication, flops] = row.total;
    const std::string_view name =
        row.depth == 0 ? NameOf(row.pass)
                       : std::string_view(row.layer).substr(row.layer.rfind('/') + 1);
    const OpFacts* op = row.longest_op;
    rows.Add(
        row.depth,
        {ToUs(time), Ratio(time, all), ToUs(rows.HidesChildrenAt(row.depth) ? time : row.self.time),
         ToUs(communication), flops, flops ? Ratio(*flops, ToNs(time - communication)) : Cell(),
         row.depth == 0 ? Cell() : ToUs(row.in_all_passes), row.repeats, NameOf(row.pass), name,
         row.layer, op ? TextOrNone(op->source) : Cell()});
  }
  Answer answer{.rows = std::move(rows).Take(), .notes = ops.notes};
  if (!layers.empty() &&
      std::ranges::all_of(layers, [](const LayerRow& row) { return row.depth == 0; }))
    answer.notes.emplace_back(
        "No op has a layer. They come from Flax's and Keras's modules, jax.named_scope, and "
        "PyTorch's modules and record_function.");
  return answer;
}

}  // namespace

TableDefinition LayersTable() {
  constexpr Unit kUs = Unit::kMicroseconds;
  return {.name = "layers",
          .question = "Which layers of the model cost most, in which pass?",
          .why_empty = "no op was recorded, on a device or on the host",
          .columns = TreeColumns(
              {{"total_us", kUs, "The self time of its ops and its sublayers', on all devices"},
               {"share", Unit::kShare, "That, of all ops' self time"},
               {"self_us", kUs,
                "Without the sublayers that have rows; the column adds up to the op tables"},
               {"communication_us", kUs, "The part of `total_us` in collectives"},
               {"flops", Unit::kLargeCount, "With its sublayers', as far as they are known"},
               {"gflop_per_s", Unit::kDecimal, "`flops` over the rest of `total_us`", kDetail},
               {"all_passes_us", kUs, "The layer's `total_us` in all passes together"},
               {"repeats", Unit::kCount, "The layers that the row adds up", kDetail},
               {"pass", Unit::kText,
                "`forward`, `backward`, `recomputation`, `optimizer` or `other`", kDetail},
               {"name", Unit::kLongText, "The pass for a root, else the innermost scope"},
               {"layer", Unit::kLongText,
                "Its scopes, as in `Model/layers_{0..3}/mlp`; empty for a root", kDetail},
               {"source", Unit::kLongText, "The line of its own longest op", kDetail}}),
          .recipe = {MeasureOps, ReduceLayers},
          .needs_only_steps = true};
}

}  // namespace fleetprof
