#include "query/query.h"

#include <algorithm>
#include <cmath>

#include "base/ascii.h"
#include "query/plain_select.h"
#include "query/result_values.h"
#include "query/virtual_table.h"

namespace fleetprof {
namespace {

constexpr size_t kBatchRows = 10'000;
constexpr size_t kBatchBytes = 16 << 20;

// Adds its size to `bytes`.
Cell CellOf(sqlite3_stmt* statement, int column, size_t& bytes) {
  bytes += sizeof(Cell);
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return int64_t{sqlite3_column_int64(statement, column)};
  if (type == SQLITE_FLOAT) {
    const double number = sqlite3_column_double(statement, column);
    return std::isfinite(number) ? Cell(number) : Cell(number > 0 ? "Inf" : "-Inf");
  }
  if (type == SQLITE_TEXT) {
    const std::string_view plain = sql::TextOf(sqlite3_column_value(statement, column));
    if (IsPlainAscii(plain)) {
      bytes += plain.size();
      return plain;
    }
  }
  std::string text = sql::TextIn(statement, column);
  bytes += text.size();
  return text;
}

Table BatchOf(const std::vector<std::string>& names, Rows rows) {
  Table batch{.rows = std::move(rows)};
  for (size_t c = 0; c < names.size(); ++c) {
    const bool has_text = std::ranges::any_of(batch.rows, [c](const Cells& row) {
      return std::holds_alternative<SpillString>(row[c].value());
    });
    batch.columns.push_back({names[c], has_text ? Unit::kText : sql::UnitOfNumbers(names[c])});
  }
  return batch;
}

}  // namespace

absl::StatusOr<QueryOutcome> RunQuery(const Session& session, std::string_view sql,
                                      const QueryLimits& limits, const RowSink& sink,
                                      const ColumnSink& take_whole) {
  sql::Context context(session, limits);
  FP_ASSIGN_OR_RETURN(sql::Connection connection,
                      sql::Connection::Open(context, limits.value_bytes));
  FP_ASSIGN_OR_RETURN(sqlite3_stmt* const statement, connection.Prepare(sql));
  const std::vector<std::string> names = sql::ColumnNamesOf(statement);

  QueryOutcome& outcome = context.outcome();
  if (take_whole) {
    sql::PlainSelect plain;
    FP_ASSIGN_OR_RETURN(const auto whole, plain.Run(context, sql, statement, limits.value_bytes));
    if (whole) {
      take_whole(*whole);
      outcome.rows = whole->rows;
      return std::move(outcome);
    }
  }
  Rows rows;
  size_t bytes = 0;
  size_t bytes_given = 0;
  for (int code = 0; (code = sqlite3_step(statement)) != SQLITE_DONE; ++outcome.rows) {
    if (code != SQLITE_ROW) return connection.ErrorFor(code);
    outcome.cut = outcome.rows >= limits.rows || bytes >= limits.bytes;
    if (outcome.cut) break;
    if (rows.size() == kBatchRows || bytes - bytes_given >= kBatchBytes) {
      sink(BatchOf(names, std::exchange(rows, {})));
      bytes_given = bytes;
    }
    Cells& row = rows.emplace_back();
    row.reserve(names.size());
    for (int c = 0; c < std::ssize(names); ++c) row.push_back(CellOf(statement, c, bytes));
  }
  sink(BatchOf(names, std::move(rows)));
  return std::move(outcome);
}

}  // namespace fleetprof
