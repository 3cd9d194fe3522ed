// `SELECT names FROM events`, with at most WHERE and LIMIT, as whole columns.
#pragma once

#include "query/connection.h"
#include "query/event_columns.h"

namespace fleetprof::sql {

// The declared column that a result's column repeats. `table` is null for an expression.
struct Origin {
  const SqlTable* table = nullptr;
  size_t column = 0;

  bool IsOfEvents() const;
};

Origin OriginOf(sqlite3_stmt* statement, int column);

class PlainSelect {
 public:
  // Nothing for any other statement, which is then left to SQLite. `statement` was prepared from
  // `sql`, and is not run. The result refers to this object.
  absl::StatusOr<std::optional<ColumnarTable>> Run(Context& context, std::string_view sql,
                                                   sqlite3_stmt* statement, int value_bytes);

 private:
  std::optional<EventList> events_;
};

}  // namespace fleetprof::sql
