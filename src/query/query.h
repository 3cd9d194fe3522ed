// Read-only SQL over one session. SQLite reads events and tables where they lie.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "session/session.h"
#include "table/columnar.h"

namespace fleetprof {

struct QueryLimits {
  // Not counting the first reading of the events and of each table.
  std::optional<std::chrono::milliseconds> time;
  // The result is cut once it has this many rows, or about this many bytes.
  size_t rows = SIZE_MAX;
  size_t bytes = SIZE_MAX;
  int value_bytes = 256'000'000;  // A longer text or blob is an error.
  std::function<bool()> cancelled = [] { return false; };
};

struct QueryOutcome {
  size_t rows = 0;
  bool cut = false;
  std::vector<std::string> notes;  // Those of the tables that were read.
  std::vector<Problem> problems;
};

// Is given the result in batches: at least one, and an empty one only for an empty result. Their
// columns have unique names, and units that follow from their names and from that batch's values.
using RowSink = std::function<void(Table batch)>;

// Is given the whole result, which lasts only for that call.
using ColumnSink = std::function<void(const ColumnarTable&)>;

// Runs one SELECT statement, and asks the session only for what that reads.
// Errors: INVALID_ARGUMENT if the statement is at fault,
// DEADLINE_EXCEEDED, CANCELLED, RESOURCE_EXHAUSTED, and those of reading the files. Queries may run
// on several threads at once, and then share one limit on SQLite's memory.
// A result that only repeats columns of `events` goes to `take_whole` instead, if there is one.
// That is many times quicker, and is not cut.
absl::StatusOr<QueryOutcome> RunQuery(const Session& session, std::string_view sql,
                                      const QueryLimits& limits, const RowSink& sink,
                                      const ColumnSink& take_whole = {});

// As RunQuery with no limits, but any result is whole.
// A column has the type of the one that it repeats, or else that of its values.
absl::StatusOr<QueryOutcome> RunColumnarQuery(const Session& session, std::string_view sql,
                                              const ColumnSink& use);

struct SqlTable {
  std::string name;
  std::string meaning;
  std::vector<TableColumn> columns;
  // Hidden columns, which a query may give as arguments: hlo('jit_step').
  std::vector<std::string> parameters;
};

// All that a query can read.
const std::vector<SqlTable>& SqlTables();

}  // namespace fleetprof
