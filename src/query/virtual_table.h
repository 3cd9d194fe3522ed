// SQLite's interface for virtual tables, as a few C++ types.
#pragma once

#include <sqlite3.h>

#include <functional>
#include <memory>
#include <span>

#include "query/context.h"

namespace fleetprof::sql {

// What a query asks of one column. It is only a hint, because SQLite checks each row again: a
// cursor may give more rows than it asks for, but never fewer. Valid during Cursor::Start.
struct Constraint {
  int column;             // The table's parameters are numbered after its columns.
  std::string_view text;  // What a text column equals.
  // Where a number column lies, both included.
  double low;
  double high;
  sqlite3_value* value;  // What a parameter is.
};

struct OrderTerm {
  int column;
  bool is_descending;
};

// What a cursor is to give. Valid during Cursor::Start.
struct Scan {
  std::span<const Constraint> constraints;
  // Of columns that the table `can_order` by. With none, the rows come in the table's own order.
  std::span<const OrderTerm> order;
  uint64_t columns_read;  // A bit for each.
};

class Cursor {
 public:
  virtual ~Cursor() = default;

  // Goes to the first row. A join calls it again for each row of the table outside.
  virtual absl::Status Start(const Scan& scan) = 0;
  virtual absl::Status Next() = 0;
  virtual bool Done() const = 0;
  virtual absl::Status Read(int column, sqlite3_context* result) = 0;
  // Unique in the table, whatever the constraints.
  virtual absl::StatusOr<int64_t> RowId() const = 0;
};

// The estimates decide which table of a join is searched for each row of the other.
struct VirtualTable {
  const SqlTable* schema;
  double usual_rows;
  // The share of rows that a constraint is likely to leave; 1 if it is of no use to the cursor.
  std::function<double(int column, bool is_equality)> share_left;
  std::function<std::unique_ptr<Cursor>()> open;
  bool sorted_by_first_column = false;
  // Whether its cursor sorts by that column more quickly than SQLite, for GROUP BY and ORDER BY.
  std::function<bool(int column)> can_order = [](int) { return false; };
};

// Makes the table readable under its name. The context must outlive the connection.
int Register(sqlite3* db, Context& context, VirtualTable table);

inline bool IsText(const TableColumn& column) {
  return column.unit == Unit::kText || column.unit == Unit::kLongText;
}

// Empty for NULL.
std::string_view TextOf(sqlite3_value* value);

// The text must outlive the statement unless `lifetime` is SQLITE_TRANSIENT.
void SetText(sqlite3_context* result, std::string_view text,
             sqlite3_destructor_type lifetime = SQLITE_STATIC);

// SQLite's integers are signed, so a larger one becomes text, which keeps all its digits.
void SetUnsigned(sqlite3_context* result, uint64_t number);

// Runs `work` for SQLite, through which no exception may pass, and returns a result code.
template <typename Work>
int Guarded(Context& context, const Work& work) {
  try {
    const absl::Status status = work();
    if (status.ok()) return SQLITE_OK;
    context.RecordFailure(status);
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  } catch (const std::exception& error) {
    context.RecordFailure(absl::InternalError(error.what()));
  }
  return SQLITE_ERROR;
}

}  // namespace fleetprof::sql
