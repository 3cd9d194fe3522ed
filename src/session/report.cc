#include "session/report.h"

#include "present/headline.h"
#include "session/load.h"
#include "present/findings.h"

namespace fleetprof {

Report MakeReport(const ListedSession& session, std::function<void(size_t done)> on_progress,
                  WithGrid with_grid) {
  LoadedHosts loaded = LoadHosts(session, {.on_progress = std::move(on_progress)});
  const std::vector<HostClock> clocks = AlignClocks(loaded.summaries);
  const Job job(loaded.summaries, clocks);
  Report report{.session = session.name,
                .location = session.location,
                .merged_from = session.merged_from,
                .summary = SummariseSession(job),
                .problems = std::move(loaded.problems)};
  report.finding = Headline(report.summary, CountErrors(report.problems));
  if (with_grid == WithGrid::kYes) report.grid = MakeStepGrid(job);
  return report;
}

}  // namespace fleetprof
