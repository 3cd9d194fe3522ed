#include <algorithm>

#include <fmt/ranges.h>
#include "analysis/job/summary.h"
#include "base/text.h"
#include "present/findings.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceFindings(const SessionView& session) {
  const Summary summary = SummariseSession(Job(session.hosts, session.clocks, session.steps));
  Rows rows;
  for (const Finding& finding : summary.findings) {
    const auto is_it = [&](size_t h) {
      return std::ranges::count(finding.hosts, session.hosts[h].name) > 0;
    };
    if (finding.kind == "straggler" && std::ranges::none_of(session.selected, is_it)) continue;
    std::string fixes;
    for (const std::string& fix : finding.fixes)
      fixes += (fixes.empty() ? "" : " ") + ShellQuote(fix);
    const std::optional<Moment>& example = finding.example;
    rows.push_back({finding.kind, finding.cost_ms, finding.share, finding.table,
                    TextOrNone(finding.host()), example ? ToMs(example->begin) : Cell(),
                    example ? ToMs(example->end) : Cell(), finding.text, TextOrNone(finding.cause),
                    TextOrNone(fmt::to_string(fmt::join(finding.hosts, ","))), TextOrNone(fixes)});
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition FindingsTable() {
  return {.name = "findings",
          .question = "What should be fixed first?",
          .why_empty = "no fix would gain 5% of a step",
          .columns = {{"kind", Unit::kText, "Such as `straggler`, `input` or `hang`"},
                      {"cost_ms", kMs,
                       "What a step gains when the fix is replayed; with no steps, the capture"},
                      {"share", Unit::kShare, "Of the step or the capture"},
                      {"table", Unit::kText, "The table that shows it"},
                      {"host", Unit::kText, "The host that it is most about", TableColumn::kDetail},
                      {"start_ms", kMs, "Where an example begins, on the session's clock",
                       TableColumn::kDetail},
                      {"end_ms", kMs, "Where it ends", TableColumn::kDetail},
                      {"text", Unit::kText, "The finding, as a sentence"},
                      {"cause", Unit::kText, "The span, function or op", TableColumn::kDetail},
                      {"hosts", Unit::kText, "All that it is about, with commas between",
                       TableColumn::kDetail},
                      {"fix", Unit::kText, "What to give `whatif --fix` to replay it",
                       TableColumn::kDetail}},
          .recipe = ReduceFindings,
          .reads_all_hosts = true};
}

}  // namespace fleetprof
