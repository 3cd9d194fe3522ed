#include <algorithm>

#include "analysis/job/summary.h"
#include "present/findings.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceFindings(const SessionView& session) {
  const Summary summary = SummariseSession(Job(session.hosts, session.clocks, session.steps));
  Rows rows;
  for (const Finding& finding : summary.findings) {
    const auto is_it = [&](size_t h) { return session.hosts[h].name == finding.host; };
    if (finding.kind == "straggler" && std::ranges::none_of(session.selected, is_it)) continue;
    const std::optional<Moment>& example = finding.example;
    rows.push_back({finding.kind, finding.cost_ms, finding.share, finding.table,
                    TextOrNone(finding.host), example ? ToMs(example->begin) : Cell(),
                    example ? ToMs(example->end) : Cell(), finding.text});
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition FindingsTable() {
  return {
      .name = "findings",
      .question = "What should be fixed first?",
      .why_empty = "nothing takes enough of a step to stand out",
      .columns = {{"kind", Unit::kText, "One of those listed above"},
                  {"cost_ms", kMs, "The most that a step would gain; with no steps, the capture"},
                  {"share", Unit::kShare, "Of the step or the capture"},
                  {"table", Unit::kText, "The table that shows it"},
                  {"host", Unit::kText, "The host of the example", TableColumn::kDetail},
                  {"start_ms", kMs, "Where an example begins, on the session's clock",
                   TableColumn::kDetail},
                  {"end_ms", kMs, "Where it ends", TableColumn::kDetail},
                  {"text", Unit::kText, "The finding, as a sentence"}},
      .recipe = ReduceFindings,
      .reads_all_hosts = true};
}

}  // namespace fleetprof
