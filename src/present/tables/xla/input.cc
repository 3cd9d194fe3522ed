#include <algorithm>

#include "import/xla/input/ops.h"
#include "import/xla/input/stages.h"
#include "model/numbers.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceOps(const SessionView&, std::span<const HostPart<InputOps>> hosts) {
  InputOps all;
  double self = 0;
  for (const HostPart<InputOps>& host : hosts) {
    for (const auto& [op, times] : host.part) {
      all[op].Add(times);
      self += times.self;
    }
  }
  std::vector<std::pair<InputOp, InputOpTimes>> sorted(all.begin(), all.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& row) { return row.second.self; });
  Rows rows;
  for (const auto& [op, times] : sorted) {
    rows.push_back({op.category, times.count, ToMs(times.total), ToMs(times.self),
                    Ratio(times.self, self), op.name});
  }
  return Answer{std::move(rows)};
}

absl::StatusOr<Answer> ReduceStages(const SessionView&,
                                    std::span<const HostPart<std::vector<Stage>>> hosts) {
  Rows rows;
  for (const HostPart<std::vector<Stage>>& host : hosts) {
    const size_t first = rows.size();
    for (const Stage& stage : host.part) {
      const Cell parent = stage.parent ? Cell(first + *stage.parent) : Cell();
      rows.push_back({host.host.name, rows.size(), parent, stage.depth, stage.kind, stage.is_async,
                      stage.calls, ToMs(stage.total), ToMs(stage.self), ToMs(stage.blocked),
                      Ratio(stage.blocked, stage.pipeline_wait), stage.is_bottleneck,
                      TextOrNone(stage.label)});
    }
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition InputOpsTable() {
  return {
      .name = "input_ops",
      .question = "Which host ops read, prepare and hand over input?",
      .why_empty = "no tf.data iterator, enqueue op or marked input stage ran",
      .columns = {{"category", Unit::kText,
                   "Enqueue, demanded file read, advanced file read, preprocessing or unknown"},
                  {"count", Unit::kCount, "Calls, on all threads and hosts"},
                  {"total_ms", kMs, "Their time, summed"},
                  {"self_ms", kMs, "Less the iterators, stages and ops nested in them"},
                  {"self_share", Unit::kShare, "Of all rows' self time, from 0 to 1"},
                  {"name", Unit::kLongText, "For an iterator, its path from the pipeline's end"}},
      .recipe = {MapInputOps, ReduceOps},
      .needs_only_steps = true};
}

TableDefinition InputStagesTable() {
  return {
      .name = "input_stages",
      .question = "Which stage of an input pipeline does the job wait for?",
      .why_empty = "no tf.data iterator or marked input stage ran",
      .columns = {{"host", Unit::kText, "The host that ran it"},
                  {"id", Unit::kNumber, "The row's number, from 0", kDetail},
                  {"parent", Unit::kNumber, "The `id` of the stage that it feeds", kDetail},
                  {"depth", Unit::kNumber, "0 for the end of a pipeline", kDetail},
                  {"stage", Unit::kLongText, "Its kind, after tf.data has fused stages"},
                  {"async", Unit::kFlag, "Whether it fetches its input on threads of its own"},
                  {"calls", Unit::kCount, "Requests for an element"},
                  {"total_ms", kMs, "Their time, summed"},
                  {"self_ms", kMs, "Less the stages that they called on the same thread"},
                  {"blocked_ms", kMs, "How long the pipeline's consumer waited because of it"},
                  {"blocked_share", Unit::kShare, "Of that consumer's whole wait, from 0 to 1"},
                  {"bottleneck", Unit::kFlag, "Whether it blocked its pipeline's consumer most"},
                  {"name", Unit::kLongText,
                   "The one given to it, as in `map(f, name=\"decode\")`"}},
      .recipe = {MapStages, ReduceStages},
      .needs_only_steps = true};
}

}  // namespace fleetprof
