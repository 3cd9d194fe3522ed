// The API's routes. Each topic adds its own from `<topic>_routes.cc`, and describes them in
// docs/api/<topic>.md.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "server/access.h"
#include "server/call.h"

namespace fleetprof {

struct Route {
  std::string path;
  // Called from several threads at once. ErrorResponse says which HTTP status an error gets.
  std::function<absl::StatusOr<Response>(Call&)> handler;
  // It may read a whole session, or stream. It then runs on other threads than quick routes do.
  bool slow = false;
  std::string method = "GET";          // Or "POST".
  Effect effect = Effect::kMayChange;  // Of a POST.
};

using Routes = std::vector<Route>;

Routes SessionRoutes();
Routes ReportRoutes();
Routes OverviewRoutes();
Routes DiffRoutes();
Routes TableRoutes();
Routes RowRoutes();
Routes TimelineRoutes();
Routes ExportRoutes();
Routes WatchRoutes();

// All of the above.
Routes AnalysisRoutes();

Routes QueryRoutes(std::chrono::milliseconds time_limit);

}  // namespace fleetprof
