#include "server/routes.h"
#include "session/json.h"

namespace fleetprof {
namespace {

absl::StatusOr<Response> GetReport(Call& call) {
  FP_ASSIGN_OR_RETURN(const ListedSession* session, call.FindSession());
  return JsonResponse(ReportJson(*call.catalog().ReportOf(*session)));
}

}  // namespace

Routes ReportRoutes() { return {{.path = "/api/report", .handler = GetReport, .slow = true}}; }

}  // namespace fleetprof
