#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "present/tables/topics.h"
#include "server/routes.h"
#include "server/table_query.h"
#include "session/json.h"
#include "table/export.h"

namespace fleetprof {
namespace {

// The rows that a request asks for, and what keeps them alive.
struct Chosen {
  std::string name;
  std::string version;
  std::shared_ptr<const KeptTable> kept;
  std::shared_ptr<const KeptTable> whole;  // The table that `whole` names, if any.
  std::shared_ptr<const RowOrder> order;
  size_t offset = 0;
  std::span<const size_t> page;
};

absl::StatusOr<size_t> AtMost(const Query& query, const std::string& name, size_t otherwise,
                              size_t most) {
  if (!query.Has(name)) return otherwise;
  FP_ASSIGN_OR_RETURN(const size_t given, query.Index(name));
  return std::min(given, most);
}

absl::StatusOr<Chosen> ChooseRows(Call& call) {
  const Query& query = call.query();
  FP_ASSIGN_OR_RETURN(const Session session,
                      query.Has("version") ? call.FindSessionAtVersion() : call.FindSession());
  FP_ASSIGN_OR_RETURN(const std::string name, query.Text("name"));
  FP_ASSIGN_OR_RETURN(const TableDefinition definition, FindTable(name));
  FP_ASSIGN_OR_RETURN(const Selection selection, SelectionOf(query));
  FP_ASSIGN_OR_RETURN(const Arrangement arrangement, ArrangementOf(query));

  Chosen chosen{definition.name, session.version()};
  FP_ASSIGN_OR_RETURN(chosen.kept, session.table(name, selection));
  if (query.Has("whole")) {
    FP_ASSIGN_OR_RETURN(chosen.whole, session.table(*query.Text("whole"), selection));
  }
  FP_ASSIGN_OR_RETURN(chosen.order, session.order(*chosen.kept, arrangement));
  const std::span<const size_t> rows = chosen.order->rows;
  FP_ASSIGN_OR_RETURN(chosen.offset, AtMost(query, "offset", 0, rows.size()));
  const size_t rest = rows.size() - chosen.offset;
  FP_ASSIGN_OR_RETURN(const size_t limit, AtMost(query, "limit", rest, rest));
  chosen.page = rows.subspan(chosen.offset, limit);
  return chosen;
}

Json BranchesJson(const Chosen& chosen) {
  if (chosen.order->branches.empty()) return nullptr;
  Json list = Json::array();
  for (size_t i = 0; i < chosen.page.size(); ++i) {
    const Branch branch = chosen.order->branches[chosen.offset + i];
    list.push_back(branch == Branch::kLeaf
                       ? Json()
                       : Json{{"row", chosen.page[i]}, {"unfolded", branch == Branch::kUnfolded}});
  }
  return list;
}

absl::Status WriteTable(const Chosen& chosen, const BodyWriter& write) {
  const KeptTable& kept = *chosen.kept;
  std::string head = Dump({{"version", chosen.version},
                           {"total", kept.table.rows.size()},
                           {"matching", chosen.order->rows.size()},
                           {"not_understood", chosen.order->not_understood},
                           {"why_empty", TextJson(kept.why_empty)},
                           {"notes", kept.notes},
                           {"problems", ToJson(kept.problems)},
                           {"branches", BranchesJson(chosen)}});
  head.back() = ',';
  FP_RETURN_IF_ERROR(
      write(fmt::format(R"({}"columns":{},"rows":)", head, ColumnsToJson(kept.table))));
  FP_RETURN_IF_ERROR(WriteJson(kept.table, chosen.page, write));
  return write("}");
}

absl::StatusOr<Response> GetTable(Call& call) {
  FP_ASSIGN_OR_RETURN(Chosen chosen, ChooseRows(call));
  return Response{.stream = std::bind_front(WriteTable, std::move(chosen))};
}

absl::StatusOr<Response> GetDownload(Call& call) {
  FP_ASSIGN_OR_RETURN(const std::string format, call.query().Text("format"));
  if (format != "csv" && format != "json") {
    return absl::InvalidArgumentError(fmt::format("format: '{}' is not csv or json", format));
  }
  FP_ASSIGN_OR_RETURN(const Chosen chosen, ChooseRows(call));
  if (const std::vector<std::string>& faults = chosen.order->not_understood; !faults.empty()) {
    return absl::InvalidArgumentError(fmt::format("filter: {}", fmt::join(faults, ". ")));
  }
  const bool is_csv = format == "csv";
  return StreamedDownload(is_csv ? "text/csv; charset=utf-8" : "application/json",
                          chosen.name + "." + format, [=](const BodyWriter& write) {
                            return (is_csv ? WriteCsv : WriteJson)(chosen.kept->table, chosen.page,
                                                                   write);
                          });
}

absl::StatusOr<Response> GetSeries(Call& call) {
  FP_ASSIGN_OR_RETURN(const SeriesRequest request, SeriesRequestOf(call.query()));
  FP_ASSIGN_OR_RETURN(const Chosen chosen, ChooseRows(call));
  const Table& table = (chosen.whole ? chosen.whole : chosen.kept)->table;
  SpillVector<size_t> widened;
  if (chosen.whole) {
    FP_ASSIGN_OR_RETURN(widened, WholeSeries(chosen.kept->table, chosen.page, table, request.by));
  }
  const std::span<const size_t> rows = chosen.whole ? widened : chosen.page;
  FP_ASSIGN_OR_RETURN(const SeriesSet set, ThinToSeries(table, rows, request));
  std::vector<size_t> peaks;
  std::vector<std::string> lines;
  for (const Series& series : set.series) {
    peaks.push_back(series.peak.row);
    std::string& line = lines.emplace_back("[");
    for (const SeriesPoint& point : series.points) {
      line += fmt::format("{}[{:.13g},{:.13g}]", line.size() > 1 ? "," : "", point.x, point.y);
    }
    line += "]";
  }
  return JsonResponse(
      fmt::format(R"({{"count":{},"from":{:.13g},"to":{:.13g},"points":[{}],"peaks":{}}})",
                  set.count, set.from, set.to, fmt::join(lines, ","), ToJson(table, peaks)));
}

absl::StatusOr<Response> GetTables(Call& call) {
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  FP_ASSIGN_OR_RETURN(const Selection selection, SelectionOf(call.query()));
  FP_ASSIGN_OR_RETURN(const auto list, session.list_of_tables(selection));
  return JsonResponse(ToJson(list->table));
}

absl::StatusOr<Response> GetDefinitions(Call&) {
  Json list = Json::array();
  for (const TableTopic& topic : AllTopics()) {
    for (const TableDefinition& table : topic.tables) {
      list.push_back({{"name", table.name},
                      {"topic", topic.name},
                      {"question", table.question},
                      {"takes", FocusTakenBy(table.name)},
                      {"tree", IsTree(table.columns)}});
    }
  }
  return JsonResponse(Dump(list));
}

}  // namespace

Routes TableRoutes() {
  return {{.path = "/api/tables/definitions", .handler = GetDefinitions},
          {.path = "/api/tables", .handler = GetTables, .slow = true},
          {.path = "/api/table", .handler = GetTable, .slow = true},
          {.path = "/api/table/download", .handler = GetDownload, .slow = true},
          {.path = "/api/table/series", .handler = GetSeries, .slow = true}};
}

}  // namespace fleetprof
