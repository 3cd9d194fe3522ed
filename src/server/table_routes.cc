#include "server/routes.h"
#include "server/table_replies.h"

namespace fleetprof {
namespace {

absl::StatusOr<Response> GetTables(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session* session, call.FindSession());
  FP_ASSIGN_OR_RETURN(std::string json, TablesReply(*session, call.query()));
  return JsonResponse(std::move(json));
}

absl::StatusOr<Response> GetTable(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session* session, call.FindSession());
  FP_ASSIGN_OR_RETURN(std::string json, TableReply(*session, call.query()));
  return JsonResponse(std::move(json));
}

}  // namespace

Routes TableRoutes() {
  return {{.path = "/api/tables", .handler = GetTables, .slow = true},
          {.path = "/api/table", .handler = GetTable, .slow = true}};
}

}  // namespace fleetprof
