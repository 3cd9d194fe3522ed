#include "server/table_replies.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "catalog/json.h"
#include "catalog/tables.h"

namespace fleetprof {
namespace {

absl::StatusOr<FilledTables> Fill(const Session& session,
                                  std::span<const TableDefinition> definitions,
                                  const Query& query) {
  Selection selection{.hosts = ParseHostList(query.Text("hosts").value_or("")),
                      .focus = {query.Text("program").value_or(""), query.Text("op").value_or("")}};
  if (query.Text("depth").ok()) {
    FP_ASSIGN_OR_RETURN(const uint32_t depth, query.Index("depth"));
    selection.focus.depth = std::min<uint32_t>(depth, INT32_MAX);
  }
  if (const absl::StatusOr<std::string> steps = query.Text("steps"); steps.ok()) {
    FP_ASSIGN_OR_RETURN(selection.steps, ParseStepRange(*steps));
  }
  return FillTables(session, definitions, selection);
}

}  // namespace

absl::StatusOr<std::string> TablesReply(const Session& session, const Query& query) {
  const std::vector<TableDefinition>& definitions = AllTables();
  FP_ASSIGN_OR_RETURN(const FilledTables filled, Fill(session, definitions, query));
  return ToJson(ListOfTables(definitions, filled));
}

absl::StatusOr<std::string> TableReply(const Session& session, const Query& query) {
  FP_ASSIGN_OR_RETURN(const std::string name, query.Text("name"));
  FP_ASSIGN_OR_RETURN(const TableDefinition definition, FindTable(name));
  FP_ASSIGN_OR_RETURN(const FilledTables filled, Fill(session, {&definition, 1}, query));
  const auto& [table, why_empty, notes] = filled.tables.front();
  Json columns = Json::array();
  for (const TableColumn& column : table.columns) {
    columns.push_back({{"name", column.name}, {"meaning", column.meaning}});
  }
  return fmt::format(R"({{"columns":{},"rows":{},"why_empty":{},"notes":{},"problems":{}}})",
                     Dump(columns), ToJson(table),
                     Dump(why_empty.empty() ? Json() : Json(why_empty)), Dump(Json(notes)),
                     Dump(ToJson(filled.problems)));
}

}  // namespace fleetprof
