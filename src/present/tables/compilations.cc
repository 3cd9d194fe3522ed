#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceCompilations(const SessionView& session) {
  Rows rows;
  for (const size_t h : session.selected) {
    const HostSummary& host = session.hosts[h];
    for (const Compilation& each : host.compilations) {
      const std::optional<size_t> at = host.steps.At(each.span.begin);
      const Step* step = at ? &host.steps.list[*at] : nullptr;
      if (step == nullptr ? !session.steps.IsUnbounded() : !session.steps.Holds(*step)) continue;
      rows.push_back({host.name, step == nullptr ? Cell() : step->number,
                      ToMs(session.clocks[h].MomentOf(each.span).begin), ToMs(each.span.length()),
                      each.stage, TextOrNone(each.function), TextOrNone(each.change)});
    }
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition CompilationsTable() {
  return {
      .name = "compilations",
      .question = "What was compiled during the capture?",
      .why_empty = "nothing was compiled during the capture",
      .columns = {{"host", Unit::kText, "The name of its file"},
                  {"step", Unit::kNumber, "The step in which it begins"},
                  {"start_ms", kMs, "Since the session's first event, on the first host's clock"},
                  {"duration_ms", kMs, "With the stages inside it, on any thread"},
                  {"stage", Unit::kText,
                   "The span that opens it: tracing, lowering or the compiler"},
                  {"function", Unit::kLongText, "The jitted function whose call it interrupts"},
                  {"change", Unit::kText,
                   "The input that differs from the function's last compilation, on one device",
                   kWhereKnown}},
      .recipe = ReduceCompilations,
      .reads_all_hosts = true};
}

}  // namespace fleetprof
