#include "catalog/report.h"

#include "analysis/headline.h"
#include "catalog/load.h"

namespace fleetprof {

Report MakeReport(const Session& session, std::function<void(size_t done)> on_progress) {
  LoadedHosts loaded = LoadHosts(session, {.on_progress = std::move(on_progress)});
  Report report{.session = session.name,
                .location = session.location,
                .summary = SummariseSession(loaded.summaries),
                .problems = std::move(loaded.problems)};
  report.finding = Headline(report.summary, CountErrors(report.problems));
  return report;
}

}  // namespace fleetprof
