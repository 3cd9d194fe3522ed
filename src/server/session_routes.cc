#include <nlohmann/json.hpp>

#include "base/text.h"
#include "catalog/json.h"
#include "server/routes.h"

namespace fleetprof {
namespace {

absl::StatusOr<Response> GetSessions(Call& call) {
  FP_ASSIGN_OR_RETURN(const Snapshot snapshot, call.List());
  return JsonResponse(SessionsJson(snapshot.listing->sessions));
}

absl::StatusOr<Response> GetStatus(Call& call) {
  FP_ASSIGN_OR_RETURN(const Snapshot snapshot, call.List());
  const absl::Status& error = snapshot.error;
  return JsonResponse(Dump({{"root", ToValidUtf8(call.catalog().root().text())},
                            {"problems", ToJson(snapshot.listing->problems)},
                            {"age_seconds", snapshot.age ? Json(snapshot.age->count()) : Json()},
                            {"searching", snapshot.searching},
                            {"slow", snapshot.slow},
                            {"error", error.ok() ? Json() : Json(ToValidUtf8(MessageOf(error)))}}));
}

}  // namespace

Routes SessionRoutes() {
  return {{.path = "/api/sessions", .handler = GetSessions},
          {.path = "/api/status", .handler = GetStatus}};
}

}  // namespace fleetprof
