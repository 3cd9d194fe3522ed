#include <algorithm>
#include "analysis/replay/time_tables.h"
#include "present/tables/definition.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceCriticalPath(const SessionView& session) {
  const Job job(session.hosts, session.clocks, session.steps);
  Answer answer;
  for (const PathTime& each : SumCriticalPaths(JobGraph(job))) {
    if (!std::ranges::binary_search(session.selected, each.host)) continue;
    answer.rows.push_back({session.hosts[each.host].name, TextOrNone(each.device),
                           NameOf(each.kind), each.ms, each.share, TextOrNone(each.name)});
  }
  if (FindWorldSize(session.hosts).missing() > 0)
    answer.notes.emplace_back(
        "Waiting for the hosts that the session lacks counts as a collective's own time.");
  return answer;
}

}  // namespace

TableDefinition CriticalPathTable() {
  return {
      .name = "critical_path",
      .question = "Which chain of work, across hosts, sets the length of a step?",
      .why_empty = "no host runs ops in those steps",
      .columns =
          {{"host", Unit::kText, "The name of its file"},
           {"device", Unit::kText, "The device that works or waits; none on the host's threads"},
           {"kind", Unit::kText,
            "`compute`, `collective`, `input`, `transfer`, `copy`, `compile`, `gc`, `checkpoint`, "
            "`launch`, `host`, `untraced` or `idle`"},
           {"time_ms", kMs, "On the path, a step; with no steps, in the capture"},
           {"share", Unit::kShare, "Of the path"},
           {"cause", Unit::kLongText,
            "The span, function or op; none for untraced code and for the sum of small ops"}},
      .recipe = ReduceCriticalPath,
      .reads_all_hosts = true};
}

}  // namespace fleetprof
