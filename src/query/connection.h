#pragma once

#include <sqlite3.h>

#include <memory>

#include "query/context.h"

namespace fleetprof::sql {

// An empty database in memory that sees the session's tables, and can do nothing but read them.
class Connection {
 public:
  // The context must outlive it.
  static absl::StatusOr<Connection> Open(Context& context, int value_bytes);

  // Takes exactly one statement that only reads. It lives as long as this does.
  absl::StatusOr<sqlite3_stmt*> Prepare(std::string_view sql);

  // Explains the result code of the call that failed last.
  absl::Status ErrorFor(int code) const;

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Connection(Context& context, sqlite3* db) : context_(&context), db_(db, sqlite3_close) {}

  int Restrict(int value_bytes);
  int AddTablesAndFunctions();
  // Removes the first statement from `sql`. `statement` is null if that held only comments.
  int Compile(std::string_view& sql, Statement& statement);

  Context* context_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_;
  Statement statement_{nullptr, sqlite3_finalize};
};

}  // namespace fleetprof::sql
