#include "server/routes.h"
#include "session/json.h"

namespace fleetprof {
namespace {

absl::StatusOr<Response> GetReport(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  return JsonResponse(ReportJson(*session.report(WithGrid::kYes)));
}

}  // namespace

Routes ReportRoutes() { return {{.path = "/api/report", .handler = GetReport, .slow = true}}; }

}  // namespace fleetprof
