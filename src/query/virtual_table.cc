#include "query/virtual_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace fleetprof::sql {
namespace {

struct Module {
  Context& context;
  VirtualTable table;
};

struct Comparison {
  int column;
  int op;
};

struct SearchPlan {
  std::vector<Comparison> comparisons;  // Its arguments, in order.
  std::vector<OrderTerm> order;
  uint64_t columns_read;
};

struct Instance : sqlite3_vtab {
  const Module* module;
  std::vector<SearchPlan> plans;  // Those that were offered to SQLite.
};

struct OpenCursor : sqlite3_vtab_cursor {
  const Instance* instance;
  std::unique_ptr<Cursor> rows;
  std::vector<Constraint> constraints;
  bool compares_with_null = false;
};

OpenCursor& Opened(sqlite3_vtab_cursor* cursor) { return *static_cast<OpenCursor*>(cursor); }

template <typename Work>
int OnCursor(sqlite3_vtab_cursor* cursor, const Work& work) {
  OpenCursor& open = Opened(cursor);
  return Guarded(open.instance->module->context, [&] { return work(open); });
}

bool IsParameter(const SqlTable& schema, int column) {
  return column >= std::ssize(schema.columns);
}

// Null for a comparison that no cursor can use.
const char* SignOf(int op) {
  switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return "=";
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
      return ">";
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
      return "<";
    default:
      return nullptr;
  }
}

std::string DeclarationOf(const SqlTable& schema) {
  std::vector<std::string> columns;
  for (const TableColumn& column : schema.columns) {
    columns.push_back(fmt::format(R"("{}" {})", column.name, IsText(column) ? "TEXT" : "NUMERIC"));
  }
  for (const std::string& name : schema.parameters) columns.push_back(name + " HIDDEN");
  return fmt::format("CREATE TABLE x({})", fmt::join(columns, ", "));
}

int Connect(sqlite3* db, void* data, int, const char* const*, sqlite3_vtab** out, char**) {
  const auto* module = static_cast<const Module*>(data);
  return Guarded(module->context, [&] {
    const SqlTable& schema = *module->table.schema;
    if (sqlite3_declare_vtab(db, DeclarationOf(schema).c_str()) != SQLITE_OK) {
      return absl::InternalError(fmt::format("{}: {}", schema.name, sqlite3_errmsg(db)));
    }
    module->context.named_tables().push_back(&schema);
    *out = new Instance{{}, module};
    return absl::OkStatus();
  });
}

double ShareLeftBy(const VirtualTable& table, sqlite3_index_info& info, int i) {
  const auto& term = info.aConstraint[i];
  if (term.iColumn < 0 || SignOf(term.op) == nullptr) return 1;
  const bool is_equality = term.op == SQLITE_INDEX_CONSTRAINT_EQ;
  if (IsParameter(*table.schema, term.iColumn)) return is_equality ? 0.1 : 1;
  const bool is_exact = sqlite3_stricmp(sqlite3_vtab_collation(&info, i), "BINARY") == 0;
  if (IsText(table.schema->columns[term.iColumn]) && !(is_equality && is_exact)) return 1;
  return table.share_left(term.iColumn, is_equality);
}

// Whether the query gives a parameter that this order of a join would not know in time.
bool LacksParameter(const SqlTable& schema, const sqlite3_index_info& info) {
  uint64_t given = 0;
  uint64_t known = 0;
  for (const auto& term : std::span(info.aConstraint, info.nConstraint)) {
    if (term.op != SQLITE_INDEX_CONSTRAINT_EQ || !IsParameter(schema, term.iColumn)) continue;
    const uint64_t bit = uint64_t{1} << (term.iColumn - schema.columns.size());
    given |= bit;
    known |= term.usable ? bit : 0;
  }
  return given != known;
}

// Empty unless the cursor is to sort.
std::vector<OrderTerm> OrderFor(const VirtualTable& table, sqlite3_index_info& info, double rows) {
  // A search for a few rows is most likely repeated for each row of a join.
  constexpr double kFewRows = 1000;
  // DISTINCT needs no sort, and gives its rows in the order in which it first sees them.
  constexpr int kOnlyDistinct = 2;
  if (rows < kFewRows || sqlite3_vtab_distinct(&info) == kOnlyDistinct) return {};
  std::vector<OrderTerm> order;
  for (const auto& term : std::span(info.aOrderBy, info.nOrderBy)) {
    if (term.iColumn < 0 || !table.can_order(term.iColumn)) return {};
    order.push_back({term.iColumn, term.desc != 0});
  }
  return order;
}

void Plan(Instance& instance, sqlite3_index_info& info) {
  const VirtualTable& table = instance.module->table;
  const SqlTable& schema = *table.schema;
  std::vector<Comparison> plan;
  std::string description;  // EXPLAIN QUERY PLAN shows it.
  double rows = table.usual_rows;
  for (int i = 0; i < info.nConstraint; ++i) {
    const auto& term = info.aConstraint[i];
    const double share = term.usable ? ShareLeftBy(table, info, i) : 1;
    if (share == 1) continue;
    rows *= share;
    plan.push_back({term.iColumn, term.op});
    info.aConstraintUsage[i].argvIndex = static_cast<int>(plan.size());
    description += fmt::format(" {}{}?",
                               IsParameter(schema, term.iColumn)
                                   ? schema.parameters[term.iColumn - schema.columns.size()]
                                   : schema.columns[term.iColumn].name,
                               SignOf(term.op));
  }
  info.estimatedCost = 1 + rows;
  info.estimatedRows = std::llround(std::ceil(rows));
  std::vector<OrderTerm> order = OrderFor(table, info, rows);
  info.orderByConsumed =
      !order.empty() || (table.sorted_by_first_column && info.nOrderBy == 1 &&
                         info.aOrderBy[0].iColumn == 0 && !info.aOrderBy[0].desc);
  info.idxNum = static_cast<int>(instance.plans.size());
  instance.plans.push_back({std::move(plan), std::move(order), info.colUsed});
  info.idxStr = sqlite3_mprintf("%s", description.c_str());
  info.needToFreeIdxStr = 1;
}

int BestIndex(sqlite3_vtab* vtab, sqlite3_index_info* info) {
  auto& instance = *static_cast<Instance*>(vtab);
  if (LacksParameter(*instance.module->table.schema, *info)) return SQLITE_CONSTRAINT;
  return Guarded(instance.module->context, [&] {
    Plan(instance, *info);
    return absl::OkStatus();
  });
}

// Nothing for a value of another type than the column's: SQLite has its own rules for those.
std::optional<Constraint> ConstraintOf(const SqlTable& schema, Comparison comparison,
                                       sqlite3_value* value) {
  Constraint constraint{comparison.column, {}, -HUGE_VAL, HUGE_VAL, value};
  if (IsParameter(schema, comparison.column)) return constraint;
  const int type = sqlite3_value_type(value);
  if (IsText(schema.columns[comparison.column])) {
    if (type != SQLITE_TEXT) return std::nullopt;
    constraint.text = TextOf(value);
    return constraint;
  }
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return std::nullopt;
  const char sign = *SignOf(comparison.op);
  if (sign != '<') constraint.low = sqlite3_value_double(value);
  if (sign != '>') constraint.high = sqlite3_value_double(value);
  return constraint;
}

int Filter(sqlite3_vtab_cursor* cursor, int plan, const char*, int count, sqlite3_value** values) {
  return OnCursor(cursor, [&](OpenCursor& open) {
    const SearchPlan& chosen = open.instance->plans[plan];
    open.constraints.clear();
    for (int i = 0; i < count; ++i) {
      open.compares_with_null = sqlite3_value_type(values[i]) == SQLITE_NULL;
      if (open.compares_with_null) return absl::OkStatus();
      const std::optional<Constraint> constraint =
          ConstraintOf(*open.instance->module->table.schema, chosen.comparisons[i], values[i]);
      if (constraint) open.constraints.push_back(*constraint);
    }
    open.compares_with_null = false;
    return open.rows->Start({open.constraints, chosen.order, chosen.columns_read});
  });
}

int Open(sqlite3_vtab* vtab, sqlite3_vtab_cursor** out) {
  const auto* instance = static_cast<const Instance*>(vtab);
  return Guarded(instance->module->context, [&] {
    *out = new OpenCursor{{}, instance, instance->module->table.open()};
    return absl::OkStatus();
  });
}

// With no xCreate a table needs no CREATE statement, and with no xUpdate it cannot be written.
constexpr sqlite3_module kModule = {
    .iVersion = 1,
    .xConnect = Connect,
    .xBestIndex = BestIndex,
    .xDisconnect =
        [](sqlite3_vtab* vtab) {
          delete static_cast<Instance*>(vtab);
          return SQLITE_OK;
        },
    .xOpen = Open,
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete &Opened(cursor);
          return SQLITE_OK;
        },
    .xFilter = Filter,
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
          return OnCursor(cursor, [](OpenCursor& open) { return open.rows->Next(); });
        },
    .xEof = [](sqlite3_vtab_cursor* cursor) -> int {
      return Opened(cursor).compares_with_null || Opened(cursor).rows->Done();
    },
    .xColumn =
        [](sqlite3_vtab_cursor* cursor, sqlite3_context* out, int column) {
          return OnCursor(cursor, [&](OpenCursor& open) { return open.rows->Read(column, out); });
        },
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
          return OnCursor(cursor, [&](OpenCursor& open) {
            FP_ASSIGN_OR_RETURN(*id, open.rows->RowId());
            return absl::OkStatus();
          });
        }};

}  // namespace

int Register(sqlite3* db, Context& context, VirtualTable table) {
  const char* name = table.schema->name.c_str();
  return sqlite3_create_module_v2(db, name, &kModule, new Module{context, std::move(table)},
                                  [](void* module) { delete static_cast<Module*>(module); });
}

std::string_view TextOf(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return text == nullptr ? std::string_view() : std::string_view(text, sqlite3_value_bytes(value));
}

void SetText(sqlite3_context* result, std::string_view text, sqlite3_destructor_type lifetime) {
  sqlite3_result_text64(result, text.empty() ? "" : text.data(), text.size(), lifetime,
                        SQLITE_UTF8);
}

void SetUnsigned(sqlite3_context* result, uint64_t number) {
  if (number <= INT64_MAX) {
    sqlite3_result_int64(result, static_cast<int64_t>(number));
  } else {
    SetText(result, std::to_string(number), SQLITE_TRANSIENT);
  }
}

}  // namespace fleetprof::sql
