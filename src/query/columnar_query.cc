#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "query/connection.h"
#include "query/event_columns.h"
#include "query/query.h"
#include "query/result_values.h"
#include "query/tables.h"

namespace fleetprof::sql {
namespace {

// The declared column that a result's column repeats. `table` is null for an expression.
struct Origin {
  const SqlTable* table = nullptr;
  size_t column = 0;

  bool IsOfEvents() const { return table != nullptr && table->name == EventsSchema().name; }
};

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

ValueType DeclaredType(const Origin& origin, std::string_view name) {
  if (origin.IsOfEvents()) return TypeOfEventColumn(static_cast<EventColumn>(origin.column));
  if (origin.table != nullptr) return TypeOf(origin.table->columns[origin.column]);
  const Unit unit = UnitOfNumbers(name);
  return unit == Unit::kNumber ? ValueType::kNull : TypeOf(TableColumn{.unit = unit});
}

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

class ColumnarQuery {
 public:
  ColumnarQuery(Context& context, Connection& connection, sqlite3_stmt* statement)
      : context_(context),
        connection_(connection),
        statement_(statement),
        names_(ColumnNamesOf(statement)) {
    for (int c = 0; c < std::ssize(names_); ++c) origins_.push_back(OriginOf(statement, c));
  }

  // The result refers to this object.
  absl::StatusOr<ColumnarTable> Run(std::string_view sql, int value_bytes) {
    const std::optional<std::string_view> filter = FilterOfPlainSelect(sql);
    if (!filter || !std::ranges::all_of(origins_, &Origin::IsOfEvents)) return StepThrough();
    FP_ASSIGN_OR_RETURN(EventIndex* const index, context_.Events());
    EventList& list = events_.emplace(*index);
    if (filter->empty()) {
      list.Add(index->ids());
    } else {
      FP_ASSIGN_OR_RETURN(Connection second, Connection::Open(context_, value_bytes));
      const auto ids = second.Prepare("SELECT id FROM events " + std::string(*filter));
      // The filter may use an alias of the first statement.
      if (!ids.ok()) return StepThrough();
      for (int code = 0; (code = sqlite3_step(*ids)) != SQLITE_DONE;) {
        if (code != SQLITE_ROW) return second.ErrorFor(code);
        const int64_t id = sqlite3_column_int64(*ids, 0);
        list.Add({id, id + 1});
      }
    }
    std::vector<NamedEventColumn> columns;
    columns.reserve(names_.size());
    for (size_t c = 0; c < names_.size(); ++c) {
      columns.push_back({names_[c], static_cast<EventColumn>(origins_[c].column)});
    }
    std::optional<ColumnarTable> table = ColumnsOf(list, columns);
    return table ? *std::move(table) : StepThrough();
  }

 private:
  absl::StatusOr<ColumnarTable> StepThrough() {
    std::vector<ColumnBuilder> columns;
    columns.reserve(names_.size());
    for (size_t c = 0; c < names_.size(); ++c) {
      columns.emplace_back(names_[c], DeclaredType(origins_[c], names_[c]));
    }
    ColumnarTable table;
    for (int code = 0; (code = sqlite3_step(statement_)) != SQLITE_DONE; ++table.rows) {
      if (code != SQLITE_ROW) return connection_.ErrorFor(code);
      for (int c = 0; c < std::ssize(columns); ++c) AddValue(c, columns[c]);
    }
    for (ColumnBuilder& column : columns) table.columns.push_back(std::move(column).Finish());
    return table;
  }

  void AddValue(int c, ColumnBuilder& column) const {
    sqlite3_value* const value = sqlite3_column_value(statement_, c);
    switch (sqlite3_value_type(value)) {
      case SQLITE_NULL:
        return column.AddNull();
      case SQLITE_INTEGER:
        return column.AddInteger(sqlite3_value_int64(value));
      case SQLITE_FLOAT:
        return column.AddReal(sqlite3_value_double(value));
      case SQLITE_TEXT:
        return column.AddText(TextOf(value));
      default:
        return column.AddText(TextIn(statement_, c));
    }
  }

  Context& context_;
  Connection& connection_;
  sqlite3_stmt* const statement_;
  const std::vector<std::string> names_;
  std::vector<Origin> origins_;
  std::optional<EventList> events_;
};

}  // namespace
}  // namespace fleetprof::sql

namespace fleetprof {

absl::StatusOr<QueryOutcome> RunColumnarQuery(
    const Session& session, std::string_view sql,
    const std::function<void(const ColumnarTable&)>& use) {
  const QueryLimits limits;
  sql::Context context(session, limits);
  FP_ASSIGN_OR_RETURN(sql::Connection connection,
                      sql::Connection::Open(context, limits.value_bytes));
  FP_ASSIGN_OR_RETURN(sqlite3_stmt* const statement, connection.Prepare(sql));
  sql::ColumnarQuery query(context, connection, statement);
  FP_ASSIGN_OR_RETURN(const ColumnarTable table, query.Run(sql, limits.value_bytes));
  use(table);
  context.outcome().rows = table.rows;
  return std::move(context.outcome());
}

}  // namespace fleetprof
