#include <fmt/core.h>

#include <atomic>
#include <nlohmann/json.hpp>

#include "query/query.h"
#include "server/routes.h"
#include "session/json.h"
#include "table/export.h"

namespace fleetprof {
namespace {

constexpr uint32_t kUsualRows = 10'000;
constexpr uint32_t kMostRows = 100'000;
constexpr size_t kMostBytes = 64'000'000;
constexpr int kLongestValue = 4'000'000;
// Well under the server's threads for slow requests, so that queries cannot take them all.
constexpr int kQueriesAtOnce = 4;

struct Runner {
  std::chrono::milliseconds time_limit;
  std::atomic<int> running = 0;
};

// JavaScript would round them.
void SpellOutLargeIntegers(Cells& row) {
  constexpr int64_t kLargestExact = int64_t{1} << 53;
  for (Cell& cell : row) {
    const auto* whole = std::get_if<int64_t>(&cell.value());
    if (whole && (*whole > kLargestExact || *whole < -kLargestExact)) cell = std::to_string(*whole);
  }
}

void Append(Table& result, Table batch) {
  if (result.columns.empty()) result.columns = batch.columns;
  for (size_t c = 0; c < batch.columns.size(); ++c) {
    if (batch.columns[c].unit == Unit::kText) result.columns[c].unit = Unit::kText;
  }
  for (Cells& row : batch.rows) {
    SpellOutLargeIntegers(result.rows.emplace_back(std::move(row)));
  }
}

absl::StatusOr<size_t> RowLimitOf(const Query& query) {
  if (!query.Has("limit")) return kUsualRows;
  FP_ASSIGN_OR_RETURN(const uint32_t rows, query.Index("limit"));
  if (rows <= kMostRows) return rows;
  return absl::InvalidArgumentError(fmt::format("limit is at most {}", kMostRows));
}

absl::StatusOr<Response> Answer(Call& call, std::chrono::milliseconds time_limit) {
  FP_ASSIGN_OR_RETURN(const std::string sql, call.query().Text("sql"));
  FP_ASSIGN_OR_RETURN(const size_t rows, RowLimitOf(call.query()));
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const QueryLimits limits{time_limit, rows, kMostBytes, kLongestValue,
                           [&] { return call.Abandoned(); }};
  Table result;
  const absl::StatusOr<QueryOutcome> outcome =
      RunQuery(session, sql, limits, [&](Table batch) { Append(result, std::move(batch)); });
  // Not 503, which invites a proxy to send the query again.
  if (absl::IsDeadlineExceeded(outcome.status()) || absl::IsResourceExhausted(outcome.status())) {
    return ErrorResponse(422, MessageOf(outcome.status()));
  }
  FP_RETURN_IF_ERROR(outcome.status());
  return JsonResponse(fmt::format(R"({{"columns":{},"rows":{},"cut":{},"notes":{},"problems":{}}})",
                                  ColumnsToJson(result), ToJson(result), outcome->cut,
                                  Dump(Json(outcome->notes)), Dump(ToJson(outcome->problems))));
}

absl::StatusOr<Response> GetQuery(const std::shared_ptr<Runner>& runner, Call& call) {
  const auto leave = [](Runner* left) { --left->running; };
  const std::unique_ptr<Runner, decltype(leave)> place(runner.get());
  if (++runner->running <= kQueriesAtOnce) return Answer(call, runner->time_limit);
  return ErrorResponse(
      429, fmt::format("{} other queries are running; try again in a moment", kQueriesAtOnce));
}

absl::StatusOr<Response> GetSchema(std::chrono::milliseconds time_limit, Call&) {
  std::string tables;
  for (const SqlTable& table : SqlTables()) {
    tables += fmt::format(R"({}{{"name":{},"meaning":{},"columns":{}}})", tables.empty() ? "" : ",",
                          Dump(Json(table.name)), Dump(Json(table.meaning)),
                          ColumnsToJson({table.columns}));
  }
  return JsonResponse(fmt::format(R"({{"tables":[{}],"time_limit_ms":{},"row_limit":{}}})", tables,
                                  time_limit.count(), kUsualRows));
}

}  // namespace

Routes QueryRoutes(std::chrono::milliseconds time_limit) {
  const auto runner = std::make_shared<Runner>();
  runner->time_limit = time_limit;
  return {{.path = "/api/query", .handler = std::bind_front(GetQuery, runner), .slow = true},
          {.path = "/api/query/schema", .handler = std::bind_front(GetSchema, time_limit)}};
}

}  // namespace fleetprof
