#include <nlohmann/json.hpp>

#include "base/text.h"
#include "server/routes.h"
#include "session/json.h"

namespace fleetprof {
namespace {

absl::StatusOr<Response> GetSessions(Call& call) {
  FP_ASSIGN_OR_RETURN(const Snapshot snapshot, call.List());
  return JsonResponse(SessionsJson(snapshot.listing->sessions));
}

absl::StatusOr<Response> GetStatus(Call& call) {
  FP_ASSIGN_OR_RETURN(const Snapshot snapshot, call.List());
  const bool exists = !IsYetToBeMade(call.catalog().root(), snapshot);
  const absl::Status error = exists ? snapshot.error : absl::OkStatus();
  return JsonResponse(Dump({{"root", ToValidUtf8(call.catalog().root().text())},
                            {"exists", exists},
                            {"problems", ToJson(snapshot.listing->problems)},
                            {"age_seconds", snapshot.age ? Json(snapshot.age->count()) : Json()},
                            {"searching", snapshot.searching},
                            {"slow", snapshot.slow},
                            {"error", error.ok() ? Json() : Json(ToValidUtf8(MessageOf(error)))}}));
}

absl::StatusOr<Response> GetProgress(Call&) {
  Json loads = Json::array();
  for (const LoadProgress& load : LoadsInProgress()) {
    loads.push_back({{"session", load.session},
                     {"files", load.files},
                     {"files_done", load.files_done},
                     {"bytes", load.bytes},
                     {"bytes_done", load.bytes_done}});
  }
  return JsonResponse(Dump(loads));
}

}  // namespace

Routes SessionRoutes() {
  return {{.path = "/api/sessions", .handler = GetSessions},
          {.path = "/api/status", .handler = GetStatus},
          {.path = "/api/progress", .handler = GetProgress}};
}

}  // namespace fleetprof
