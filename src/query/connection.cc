#include "query/connection.h"

#include <fmt/format.h>

#include "base/memory_limit.h"
#include "base/text.h"
#include "query/tables.h"

namespace fleetprof::sql {
namespace {

// For the whole process. Sorting spills to temporary files long before.
// SQLite's memory cannot spill, so it gets a share of the limit; but always enough to sort.
int64_t MostMemory() {
  return static_cast<int64_t>(std::clamp<uint64_t>(MemoryLimit() / 4, 150'000'000, 1'000'000'000));
}
constexpr size_t kLongestSql = 1'000'000;
constexpr int kStepsBetweenChecks = 500;

constexpr const char* kOnlySelect = "queries only read: write one SELECT, with WITH if you need it";

int Authorize(void*, int action, const char* first, const char* second, const char*, const char*) {
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
      return SQLITE_OK;
    case SQLITE_FUNCTION:
      // These two load code and take raw pointers.
      for (const std::string_view name : {"load_extension", "fts3_tokenizer"}) {
        if (name == second) return SQLITE_DENY;
      }
      return SQLITE_OK;
    case SQLITE_UPDATE:
      // Declaring a virtual table compiles such an update, and never runs it.
      return std::string_view(first) == "sqlite_master" ? SQLITE_IGNORE : SQLITE_DENY;
    default:
      return SQLITE_DENY;
  }
}

int CheckProgress(void* data) {
  Context& context = *static_cast<Context*>(data);
  return Guarded(context, [&] { return context.CheckLimits(); });
}

template <typename Named>
std::string NamesOf(const std::vector<Named>& all) {
  std::string names;
  for (const Named& each : all) names += (names.empty() ? "" : ", ") + each.name;
  return names;
}

// SQLite's message, and what there is in place of what it did not find.
std::string WithAdvice(std::string message, const std::vector<const SqlTable*>& named_tables) {
  if (message.starts_with("no such table")) {
    return fmt::format("{}. There are {}", message, NamesOf(SqlTables()));
  }
  if (message.ends_with("may not be modified")) return kOnlySelect;
  if (!message.starts_with("no such column") && !message.starts_with("cannot join using")) {
    return message;
  }
  for (const SqlTable* table : named_tables) {
    message += fmt::format(". {} has {}", table->name, NamesOf(table->columns));
  }
  return message + ". Text goes in single quotes";
}

}  // namespace

absl::StatusOr<Connection> Connection::Open(Context& context, int value_bytes) {
  sqlite3_hard_heap_limit64(MostMemory());
  sqlite3* db = nullptr;
  int code = sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  Connection connection(context, db);
  if (code == SQLITE_OK) code = connection.Restrict(value_bytes);
  if (code == SQLITE_OK) code = connection.AddTablesAndFunctions();
  if (code != SQLITE_OK) return connection.ErrorFor(code);
  return connection;
}

int Connection::Restrict(int value_bytes) {
  sqlite3* db = db_.get();
  // A sort stays in memory up to this many KiB.
  const int code = sqlite3_exec(db, "PRAGMA cache_size = -65536", nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) return code;
  sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  // Otherwise a misspelt "column" would pass for text.
  sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(db, SQLITE_LIMIT_LENGTH, value_bytes);
  sqlite3_progress_handler(db, kStepsBetweenChecks, CheckProgress, context_);
  const char* kept_modules[] = {"json_each", "json_tree", nullptr};
  sqlite3_drop_modules(db, kept_modules);
  return sqlite3_set_authorizer(db, Authorize, nullptr);
}

int Connection::AddTablesAndFunctions() {
  std::vector<VirtualTable> tables = AnalysisTables(*context_);
  tables.push_back(EventsTable(*context_));
  tables.push_back(ArgumentsTable(*context_));
  for (VirtualTable& table : tables) {
    const int code = Register(db_.get(), *context_, std::move(table));
    if (code != SQLITE_OK) return code;
  }
  const int code = RegisterArgumentFunction(db_.get(), *context_);
  return code == SQLITE_OK ? RegisterPercentiles(db_.get()) : code;
}

int Connection::Compile(std::string_view& sql, Statement& statement) {
  sqlite3_stmt* compiled = nullptr;
  const char* rest = sql.data();
  const int code =
      sqlite3_prepare_v2(db_.get(), sql.data(), static_cast<int>(sql.size()), &compiled, &rest);
  statement.reset(compiled);
  sql.remove_prefix(rest - sql.data());
  return code;
}

absl::StatusOr<sqlite3_stmt*> Connection::Prepare(std::string_view sql) {
  if (sql.size() > kLongestSql) {
    return absl::InvalidArgumentError("the query is longer than " + FormatBytes(kLongestSql));
  }
  if (sql.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError("the query holds a NUL character");
  }
  while (statement_ == nullptr && !sql.empty()) {
    if (const int code = Compile(sql, statement_); code != SQLITE_OK) return ErrorFor(code);
  }
  sqlite3_stmt* statement = statement_.get();
  if (statement == nullptr) {
    return absl::InvalidArgumentError("the query is empty; try: SELECT * FROM events LIMIT 10");
  }
  if (!sqlite3_stmt_readonly(statement) || sqlite3_column_count(statement) == 0) {
    return absl::InvalidArgumentError(kOnlySelect);
  }
  if (sqlite3_bind_parameter_count(statement) > 0) {
    return absl::InvalidArgumentError("the query has a placeholder, such as ?, with no value");
  }
  for (Statement next(nullptr, sqlite3_finalize); !sql.empty();) {
    if (Compile(sql, next) != SQLITE_OK || next != nullptr) {
      return absl::InvalidArgumentError("a query is one statement, and more follows its semicolon");
    }
  }
  return statement;
}

absl::Status Connection::ErrorFor(int code) const {
  if (!context_->failure().ok()) return context_->failure();
  const std::string message = sqlite3_errmsg(db_.get());
  switch (code) {
    case SQLITE_AUTH:
    case SQLITE_READONLY:
      return absl::InvalidArgumentError(kOnlySelect);
    case SQLITE_NOMEM:
      return absl::ResourceExhaustedError(
          fmt::format("the query needs more than the {} of memory that SQL may use",
                      FormatBytes(MostMemory())));
    case SQLITE_TOOBIG:
      return absl::ResourceExhaustedError(
          "a value in the query is longer than " +
          FormatBytes(sqlite3_limit(db_.get(), SQLITE_LIMIT_LENGTH, -1)));
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      return absl::ResourceExhaustedError(fmt::format(
          "the query could not sort in a temporary file: {}. TMPDIR chooses the folder", message));
    default:
      return absl::InvalidArgumentError(WithAdvice(message, context_->named_tables()));
  }
}

}  // namespace fleetprof::sql
