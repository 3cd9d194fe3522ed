#include "analysis/job/summary.h"
#include "present/findings.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceHosts(const SessionView& session) {
  const Summary summary = SummariseSession(Job(session.hosts, session.clocks, session.steps));
  Rows rows;
  for (const size_t h : session.selected) {
    const HostRow& host = summary.hosts[h];
    rows.push_back({host.name, host.events, host.devices, host.steps, host.step_ms, host.period_ms,
                    host.collective_ms, host.collective_wait_ms, host.clock.OffsetMs(),
                    session.hosts[h].partial, host.rank});
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition HostsTable() {
  return {
      .name = "hosts",
      .question = "How do the hosts compare?",
      .why_empty = "no file could be read",
      .columns = {{"host", Unit::kText, "The name of its file"},
                  {"events", Unit::kCount, "All that the file holds, whatever the steps asked for"},
                  {"devices", Unit::kCount, "Accelerator planes"},
                  {"steps", Unit::kCount, "The steps that the means cover"},
                  {"step_ms", kMs, "The mean length of a step's marker"},
                  {"period_ms", kMs, "The mean time from one step's start to the next"},
                  {"collective_ms", kMs, "Time inside collectives, a step"},
                  {"collective_wait_ms", kMs, "The part of it spent waiting for a later host"},
                  {"clock_offset_ms", kMs, "How far its clock is ahead of the first host's"},
                  {"partial", Unit::kFlag, "Whether its profiler dropped events"},
                  {"rank", Unit::kNumber, "A PyTorch process's place in its job", kWhereKnown}},
      .recipe = ReduceHosts,
      .reads_all_hosts = true};
}

}  // namespace fleetprof
