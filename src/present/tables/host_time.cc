#include <algorithm>
#include "analysis/replay/time_tables.h"
#include "present/tables/definition.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceHostTime(const SessionView& session) {
  const Job job(session.hosts, session.clocks, session.steps);
  Answer answer;
  for (const HostTime& each : SumHostTime(JobGraph(job))) {
    if (!std::ranges::binary_search(session.selected, each.host)) continue;
    if (answer.rows.empty() && each.kind == WorkKind::kUntraced)
      answer.notes.emplace_back(
          "Only the Python tracer would tell what runs in untraced time: capture with "
          "--python-tracer-level 1.");
    answer.rows.push_back({session.hosts[each.host].name, NameOf(each.kind), each.ms,
                           each.devices_idle_ms, each.critical_ms, TextOrNone(each.name)});
  }
  return answer;
}

}  // namespace

TableDefinition HostTimeTable() {
  return {
      .name = "host_time",
      .question = "What was each host doing while its devices, or other hosts, waited for it?",
      .why_empty = "no device waits for a thread that the trace holds",
      .columns = {{"host", Unit::kText, "The name of its file"},
                  {"kind", Unit::kText, "As in `critical_path`"},
                  {"time_ms", kMs,
                   "A step, without its waits for devices; with no steps, in the capture"},
                  {"devices_idle_ms", kMs,
                   "The part of it in which its first device has nothing to do"},
                  {"critical_ms", kMs, "The part on the critical path, for which all hosts wait"},
                  {"cause", Unit::kLongText,
                   "The user's own span or function, or else the library's that it calls"}},
      .recipe = ReduceHostTime,
      .reads_all_hosts = true};
}

}  // namespace fleetprof
