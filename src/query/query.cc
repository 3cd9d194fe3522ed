#include "query/query.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "query/connection.h"

namespace fleetprof {
namespace {

constexpr size_t kBatchRows = 10'000;
constexpr size_t kBatchBytes = 16 << 20;

// A repeated name gets a number, as in name:2, since a row object has room for only one of each.
std::vector<std::string> ColumnNamesOf(sqlite3_stmt* statement) {
  std::vector<std::string> names;
  for (int c = 0; c < sqlite3_column_count(statement); ++c) {
    const char* name = sqlite3_column_name(statement, c);
    if (name == nullptr) throw std::bad_alloc();
    names.push_back(ToValidUtf8(name));
  }
  std::set<std::string> taken(names.begin(), names.end());
  std::set<std::string> seen;
  for (std::string& name : names) {
    if (seen.insert(name).second) continue;
    int number = 2;
    while (!taken.insert(fmt::format("{}:{}", name, number)).second) ++number;
    name += fmt::format(":{}", number);
  }
  return names;
}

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
  const auto* data = static_cast<const unsigned char*>(sqlite3_column_blob(statement, column));
  const std::span value(data, data == nullptr ? 0 : sqlite3_column_bytes(statement, column));
  std::string text = type == SQLITE_BLOB
                         ? fmt::format("x'{:02x}'", fmt::join(value, ""))
                         : ToValidUtf8({reinterpret_cast<const char*>(data), value.size()});
  bytes += text.size();
  return text;
}

// A name such as `total_us` tells the unit. An expression such as `1000 * total_us` does not.
Unit UnitOfNumbers(std::string_view name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (!std::ranges::all_of(name, is_plain) || name.find("_per_") != std::string_view::npos) {
    return Unit::kNumber;
  }
  if (name.ends_with("_us")) return Unit::kMicroseconds;
  if (name.ends_with("_ms")) return Unit::kMilliseconds;
  return name == "bytes" || name.ends_with("_bytes") ? Unit::kBytes : Unit::kNumber;
}

Table BatchOf(const std::vector<std::string>& names, Rows rows) {
  Table batch{.rows = std::move(rows)};
  for (size_t c = 0; c < names.size(); ++c) {
    const bool has_text = std::ranges::any_of(batch.rows, [c](const Cells& row) {
      return std::holds_alternative<SpillString>(row[c].value());
    });
    batch.columns.push_back({names[c], has_text ? Unit::kText : UnitOfNumbers(names[c])});
  }
  return batch;
}

}  // namespace

absl::StatusOr<QueryOutcome> RunQuery(const Session& session, std::string_view sql,
                                      const QueryLimits& limits, const RowSink& sink) {
  sql::Context context(session, limits);
  FP_ASSIGN_OR_RETURN(sql::Connection connection,
                      sql::Connection::Open(context, limits.value_bytes));
  FP_ASSIGN_OR_RETURN(sqlite3_stmt* const statement, connection.Prepare(sql));
  const std::vector<std::string> names = ColumnNamesOf(statement);

  QueryOutcome& outcome = context.outcome();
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
