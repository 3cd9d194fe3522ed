#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

std::string_view MethodOf(const SessionView& session, size_t h) {
  if (session.clocks[h].against) return "ends of collectives";
  if (session.clocks[h].offset) return "reference";
  return session.hosts[h].origin_unix_ns ? "recorded start time" : "none";
}

absl::StatusOr<Answer> ReduceClocks(const SessionView& session) {
  Answer answer;
  for (const size_t h : session.selected) {
    const HostSummary& host = session.hosts[h];
    const HostClock& clock = session.clocks[h];
    answer.rows.push_back({host.name, clock.OffsetMs(), clock.UncertaintyMs(), MethodOf(session, h),
                           clock.against ? Cell(session.hosts[*clock.against].name) : Cell(),
                           clock.against ? Cell(clock.calls) : Cell(),
                           host.events > 0 ? Cell(ToMs(clock.MomentOf(host.extent).begin)) : Cell(),
                           host.events > 0 ? Cell(ToMs(clock.MomentOf(host.extent).end)) : Cell()});
    if (!clock.offset && answer.notes.empty()) {
      answer.notes.emplace_back(
          "A host with no offset shares no collective with the reference that is known to end "
          "together, so recorded start times place it, and any error of its clock remains.");
    }
  }
  return answer;
}

}  // namespace

TableDefinition ClocksTable() {
  return {.name = "clocks",
          .question = "How far apart are the hosts' clocks?",
          .why_empty = "no file could be read",
          .columns = {{"host", Unit::kText, "The name of its file"},
                      {"offset_ms", kMs, "How far its clock is ahead of the reference's"},
                      {"uncertainty_ms", kMs, "How far that may be off, either way"},
                      {"method", Unit::kText,
                       "`reference`, `ends of collectives`, `recorded start time` or `none`"},
                      {"against", Unit::kText, "The host that it was measured against"},
                      {"calls", Unit::kCount, "The calls of a collective that the two share"},
                      {"start_ms", kMs, "Its first event, on the session's clock"},
                      {"end_ms", kMs, "The end of its last"}},
          .recipe = ReduceClocks,
          .reads_all_hosts = true};
}

}  // namespace fleetprof
