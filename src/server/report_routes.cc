#include "catalog/json.h"
#include "server/routes.h"

namespace fleetprof {
namespace {

absl::StatusOr<Response> GetReport(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session* session, call.FindSession());
  return JsonResponse(ReportJson(*call.catalog().ReportOf(*session)));
}

}  // namespace

Routes ReportRoutes() { return {{.path = "/api/report", .handler = GetReport, .slow = true}}; }

}  // namespace fleetprof
