#include <nlohmann/json.hpp>

#include "server/routes.h"
#include "server/sent_rows.h"
#include "session/json.h"
#include "table/arrange.h"
#include "table/export.h"

namespace fleetprof {
namespace {

absl::StatusOr<Response> PostRows(const std::shared_ptr<SentRows>& sent, Call& call) {
  FP_ASSIGN_OR_RETURN(const std::string id, sent->Keep(call.body()));
  return JsonResponse(Dump({{"part", id}}));
}

struct OrderRequest {
  std::vector<TableColumn> columns;
  std::vector<std::string> parts;
  Arrangement arrangement;
};

absl::StatusOr<OrderRequest> ParseOrderRequest(const std::string& body) try {
  const auto fields = nlohmann::json::parse(body);
  OrderRequest request{.parts = fields.at("parts").get<std::vector<std::string>>(),
                       .arrangement = {fields.value("filter", ""), fields.value("sort", "")}};
  for (const nlohmann::json& column : fields.at("columns")) {
    const std::optional<Unit> unit = UnitNamed(column.at("unit").get<std::string>());
    if (!unit) return absl::InvalidArgumentError("columns: one has an unknown unit");
    request.columns.push_back({column.at("name").get<std::string>(), *unit});
  }
  return request;
} catch (const nlohmann::json::exception&) {
  return absl::InvalidArgumentError(
      "expected JSON with `columns`, each a `name` and a `unit`, and the ids of `parts`");
}

absl::StatusOr<Response> PostOrder(const std::shared_ptr<SentRows>& sent, Call& call) {
  FP_ASSIGN_OR_RETURN(OrderRequest request, ParseOrderRequest(call.body()));
  FP_ASSIGN_OR_RETURN(const Table table, sent->Join(std::move(request.columns), request.parts));
  FP_ASSIGN_OR_RETURN(const RowOrder order, Arrange(table, request.arrangement));
  return JsonResponse(Dump({{"rows", std::vector(order.rows.begin(), order.rows.end())},
                            {"not_understood", order.not_understood}}));
}

}  // namespace

Routes RowRoutes() {
  const auto sent = std::make_shared<SentRows>();
  return {{.path = "/api/rows",
           .handler = std::bind_front(PostRows, sent),
           .method = "POST",
           .effect = Effect::kOnlyAsks},
          {.path = "/api/rows/order",
           .handler = std::bind_front(PostOrder, sent),
           .method = "POST",
           .effect = Effect::kOnlyAsks}};
}

}  // namespace fleetprof
