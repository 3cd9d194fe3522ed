#include "query/plain_select.h"
#include "query/query.h"
#include "query/result_values.h"
#include "query/virtual_table.h"

namespace fleetprof::sql {
namespace {

ValueType DeclaredType(const Origin& origin, std::string_view name) {
  if (origin.IsOfEvents()) return TypeOfEventColumn(static_cast<EventColumn>(origin.column));
  if (origin.table != nullptr) return TypeOf(origin.table->columns[origin.column]);
  const Unit unit = UnitOfNumbers(name);
  return unit == Unit::kNumber ? ValueType::kNull : TypeOf(TableColumn{.unit = unit});
}

void AddValue(sqlite3_stmt* statement, int c, ColumnBuilder& column) {
  sqlite3_value* const value = sqlite3_column_value(statement, c);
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
      return column.AddText(TextIn(statement, c));
  }
}

absl::StatusOr<ColumnarTable> StepThrough(const Connection& connection, sqlite3_stmt* statement) {
  std::vector<ColumnBuilder> columns;
  for (const std::string& name : ColumnNamesOf(statement)) {
    const Origin origin = OriginOf(statement, static_cast<int>(columns.size()));
    columns.emplace_back(name, DeclaredType(origin, name));
  }
  ColumnarTable table;
  for (int code = 0; (code = sqlite3_step(statement)) != SQLITE_DONE; ++table.rows) {
    if (code != SQLITE_ROW) return connection.ErrorFor(code);
    for (int c = 0; c < std::ssize(columns); ++c) AddValue(statement, c, columns[c]);
  }
  for (ColumnBuilder& column : columns) table.columns.push_back(std::move(column).Finish());
  return table;
}

}  // namespace
}  // namespace fleetprof::sql

namespace fleetprof {

absl::StatusOr<QueryOutcome> RunColumnarQuery(const Session& session, std::string_view sql,
                                              const ColumnSink& use) {
  const QueryLimits limits;
  sql::Context context(session, limits);
  FP_ASSIGN_OR_RETURN(sql::Connection connection,
                      sql::Connection::Open(context, limits.value_bytes));
  FP_ASSIGN_OR_RETURN(sqlite3_stmt* const statement, connection.Prepare(sql));
  sql::PlainSelect plain;
  FP_ASSIGN_OR_RETURN(std::optional<ColumnarTable> table,
                      plain.Run(context, sql, statement, limits.value_bytes));
  if (!table) {
    FP_ASSIGN_OR_RETURN(table, sql::StepThrough(connection, statement));
  }
  use(*table);
  context.outcome().rows = table->rows;
  return std::move(context.outcome());
}

}  // namespace fleetprof
