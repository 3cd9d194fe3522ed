#include "query/plain_select.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "query/result_values.h"
#include "query/tables.h"

namespace fleetprof::sql {
namespace {

// For `SELECT names FROM events`, what follows: nothing, or clauses that only choose rows.
// Any doubt gives no value, which only costs time.
std::optional<std::string_view> FilterOfPlainSelect(std::string_view sql) {
  const std::string lower = ToLower(sql);
  const std::vector<std::string_view> words = Split(lower, " \t\r\n,;");
  const auto from = std::ranges::find(words, "from");
  if (words.end() - from < 2 || words[0] != "select" || from[1] != "events") return std::nullopt;
  const auto is_name = [](std::string_view word) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    return word == "*" || (word != "distinct" && std::ranges::all_of(word, is_plain));
  };
  if (!std::all_of(words.begin(), from, is_name)) return std::nullopt;
  if (from + 2 == words.end()) return "";
  if (from[2] != "where" && from[2] != "limit") return std::nullopt;
  const size_t rest = from[2].data() - lower.data();
  for (const char* clause : {"group", "having", "order", "union", "intersect", "except"}) {
    if (lower.find(clause, rest) != std::string::npos) return std::nullopt;
  }
  return sql.substr(rest);
}

}  // namespace

bool Origin::IsOfEvents() const { return table != nullptr && table->name == EventsSchema().name; }

Origin OriginOf(sqlite3_stmt* statement, int column) {
  const char* table_name = sqlite3_column_table_name(statement, column);
  const char* name = sqlite3_column_origin_name(statement, column);
  if (table_name == nullptr || name == nullptr) return {};
  const auto table = std::ranges::find(SqlTables(), table_name, &SqlTable::name);
  if (table == SqlTables().end()) return {};
  const auto found = std::ranges::find(table->columns, name, &TableColumn::name);
  if (found == table->columns.end()) return {};
  return {&*table, static_cast<size_t>(found - table->columns.begin())};
}

absl::StatusOr<std::optional<ColumnarTable>> PlainSelect::Run(Context& context,
                                                              std::string_view sql,
                                                              sqlite3_stmt* statement,
                                                              int value_bytes) {
  const std::optional<std::string_view> filter = FilterOfPlainSelect(sql);
  if (!filter) return std::nullopt;
  std::vector<NamedEventColumn> columns;
  for (std::string& name : ColumnNamesOf(statement)) {
    const Origin origin = OriginOf(statement, static_cast<int>(columns.size()));
    if (!origin.IsOfEvents()) return std::nullopt;
    columns.push_back({std::move(name), static_cast<EventColumn>(origin.column)});
  }
  FP_ASSIGN_OR_RETURN(EventIndex* const index, context.Events());
  EventList& list = events_.emplace(*index);
  if (filter->empty()) {
    list.Add(index->ids());
  } else {
    FP_ASSIGN_OR_RETURN(Connection second, Connection::Open(context, value_bytes));
    const auto ids = second.Prepare("SELECT id FROM events " + std::string(*filter));
    // The filter may use an alias of the first statement.
    if (!ids.ok()) return std::nullopt;
    for (int code = 0; (code = sqlite3_step(*ids)) != SQLITE_DONE;) {
      if (code != SQLITE_ROW) return second.ErrorFor(code);
      const int64_t id = sqlite3_column_int64(*ids, 0);
      list.Add({id, id + 1});
    }
  }
  return ColumnsOf(list, columns);
}

}  // namespace fleetprof::sql
