#include <algorithm>

#include "present/findings.h"
#include "present/gaps.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceCauses(const SessionView& session) {
  const Job job(session.hosts, session.clocks, session.steps);
  const Summary summary = SummariseSession(job);
  Answer answer;
  if (!summary.devices_judged) answer.why_empty = WhyNoOneIsCompared(job);
  for (const Straggler& late : summary.stragglers) {
    const auto is_it = [&](size_t h) { return session.hosts[h].name == late.host; };
    if (std::ranges::none_of(session.selected, is_it)) continue;
    for (const Cause& each : late.differences) {
      if (each.ExcessMs() <= 0) break;
      answer.rows.push_back({late.host, late.cause && late.cause->contributor == each.contributor,
                             each.ExcessMs(), each.own_ms, each.peers_ms,
                             NameOf(each.contributor.place), each.contributor.name});
    }
  }
  return answer;
}

}  // namespace

TableDefinition CausesTable() {
  return {.name = "causes",
          .question = "What takes longer on a straggler than on its peers?",
          .why_empty = "no host or device is consistently late",
          .columns = {{"host", Unit::kText, "The name of its file"},
                      {"chosen", Unit::kFlag, "Whether the report names it as the cause"},
                      {"excess_ms", kMs, "How much longer it takes, a step"},
                      {"self_ms", kMs, "Its self time a step, over all whole steps"},
                      {"peers_ms", kMs,
                       "The median on the punctual hosts, or on the host's other devices"},
                      {"place", Unit::kText, "`op`, `step thread`, `python` or `other thread`"},
                      {"name", Unit::kLongText, "The span or op"}},
          .recipe = ReduceCauses,
          .reads_all_hosts = true};
}

}  // namespace fleetprof
