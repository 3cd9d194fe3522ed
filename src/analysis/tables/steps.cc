#include "analysis/clock.h"
#include "analysis/tables/definition.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> Reduce(const SessionView& session) {
  Rows rows;
  for (const size_t h : session.selected) {
    const HostSummary& host = session.hosts[h];
    for (size_t i = 0; i < host.steps.list.size(); ++i) {
      const Step& step = host.steps.list[i];
      if (!session.steps.Holds(step)) continue;
      const auto part = [&](double Breakdown::* time) {
        return host.breakdown ? Cell(host.breakdown->steps[i].*time) : Cell();
      };
      rows.push_back({host.name, step.number, host.steps.inferred,
                      ToMs(step.window.begin + session.clocks[h].shift), ToMs(step.marker_length),
                      ToMs(step.window.length()), part(&Breakdown::compute),
                      part(&Breakdown::collectives), part(&Breakdown::input),
                      part(&Breakdown::copies), part(&Breakdown::idle)});
    }
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition StepsTable() {
  constexpr Unit kMs = Unit::kMilliseconds;
  return {.name = "steps",
          .question = "Where does each step's time go, on each host?",
          .why_empty = "there are no step markers and no repeated program",
          .columns =
              {{"host", Unit::kText, "The name of its file"},
               {"step", Unit::kNumber, "The job's own number, or else a count from 0"},
               {"inferred", Unit::kFlag, "Whether it is a run of a program, for want of markers"},
               {"start_ms", kMs, "Since the session's first event, on the first host's clock"},
               {"marker_ms", kMs, "The length of its marker"},
               {"period_ms", kMs, "Until the next step's start; the five that follow add up to it"},
               {"compute_ms", kMs, "Ops and kernels"},
               {"collectives_ms", kMs, "Collectives that no compute hides"},
               {"input_ms", kMs, "Waiting for input"},
               {"copies_ms", kMs, "Other copies"},
               {"idle_ms", kMs, "No op is running"}},
          .recipe = Reduce,
          .reads_all_hosts = true};
}

}  // namespace fleetprof
