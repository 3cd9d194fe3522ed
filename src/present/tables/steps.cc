#include "analysis/job/job.h"
#include "present/tables/breakdown_columns.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceSteps(const SessionView& session) {
  const Job job(session.hosts, session.clocks);
  const auto waits = WaitsByStep(session.hosts, job.domains);
  Answer answer;
  bool is_inferred = false;
  for (const size_t h : session.selected) {
    const HostSummary& host = session.hosts[h];
    is_inferred = is_inferred || host.steps.inferred;
    for (size_t i = 0; i < host.steps.list.size(); ++i) {
      const Step& step = host.steps.list[i];
      if (!session.steps.Holds(step)) continue;
      answer.rows.push_back(WithBreakdown(
          {host.name, step.number, host.steps.inferred, step.cut, job.counted[h].Holds(step),
           ToMs(session.clocks[h].MomentOf(step.window).begin), ToMs(step.marker_length),
           step.device_length ? Cell(ToMs(*step.device_length)) : Cell(), waits[h][i],
           PeriodCell(step)},
          host.breakdown ? &host.breakdown->steps[i] : nullptr));
    }
  }
  if (is_inferred)
    answer.notes.emplace_back("With no markers, steps are inferred from a repeated program.");
  return answer;
}

}  // namespace

TableDefinition StepsTable() {
  return {.name = "steps",
          .question = "Where does each step's time go, on each host?",
          .why_empty = "there are no step markers and no repeated program",
          .columns = WithBreakdownColumns(
              {{"host", Unit::kText, "The name of its file"},
               {"step", Unit::kNumber, "The job's own number, or else a count from 0"},
               {"inferred", Unit::kFlag, "Whether it is a run of a program, for want of markers",
                TableColumn::kDetail},
               {"cut", Unit::kFlag, "Whether the capture holds only a part of it",
                TableColumn::kDetail},
               {"counted", Unit::kFlag,
                "Whether it is in the means: whole, and recorded by every host"},
               {"start_ms", kMs, "Since the session's first event, on the first host's clock"},
               {"marker_ms", kMs, "The length of its longest marker, on the host or a device",
                TableColumn::kDetail},
               {"device_ms", kMs, "From its first event on an accelerator to its last",
                TableColumn::kDetail},
               {"wait_ms", kMs, "Time in collectives spent waiting for a later host"},
               {"period_ms", kMs,
                "Until the next step's start, so absent for the last; the seven that follow add up "
                "to it"}}),
          .recipe = ReduceSteps,
          .reads_all_hosts = true};
}

}  // namespace fleetprof
