#include "analysis/job/summary.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceStepKinds(const SessionView& session) {
  Answer answer;
  for (const size_t h : session.selected) {
    const HostSummary& host = session.hosts[h];
    const auto add = [&](const StepKind& kind, bool is_main) {
      if (kind.count > 0)
        answer.rows.push_back({host.name, kind.name, is_main, kind.count, kind.mean_ms,
                               kind.period_ms, kind.mean_ms * kind.count});
    };
    add(SummariseKind(host.steps, host.steps.Whole().Within(session.steps)), true);
    for (const Steps& kind : host.steps.other_kinds) add(SummariseKind(kind), false);
  }
  return answer;
}

}  // namespace

TableDefinition StepKindsTable() {
  return {
      .name = "step_kinds",
      .question = "Which kinds of step, such as train and eval, does each host take?",
      .why_empty = "there are no step markers and no repeated program",
      .columns = {{"host", Unit::kText, "The name of its file"},
                  {"name", Unit::kText, "Of its markers, or of the repeated program"},
                  {"main", Unit::kFlag, "Whether it is the kind that all other figures are about"},
                  {"count", Unit::kCount, "Its steps; of the main kind, the whole ones"},
                  {"mean_ms", kMs, "The length of one: its marker, or the work that it launched"},
                  {"period_ms", kMs, "From its start to the next step's"},
                  {"total_ms", kMs, "Their lengths, summed"}},
      .recipe = ReduceStepKinds};
}

}  // namespace fleetprof
