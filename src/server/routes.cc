#include "server/routes.h"

namespace fleetprof {

Routes AnalysisRoutes() {
  Routes all;
  const auto add = [&](const Routes& topic) { all.insert(all.end(), topic.begin(), topic.end()); };
  add(SessionRoutes());
  add(ReportRoutes());
  add(OverviewRoutes());
  add(DiffRoutes());
  add(TableRoutes());
  add(RowRoutes());
  add(TimelineRoutes());
  add(ExportRoutes());
  add(WatchRoutes());
  return all;
}

}  // namespace fleetprof
