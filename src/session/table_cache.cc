#include "session/table_cache.h"

#include <fmt/format.h>

#include "session/load.h"

namespace fleetprof {
namespace {

// The least that an entry is charged, which bounds their number.
constexpr size_t kEntryBytes = 64 << 10;
constexpr size_t kBudgetsPerOrderBudget = 8;

size_t TableBytes(const absl::StatusOr<KeptTable>& kept) {
  size_t bytes = kEntryBytes;
  if (!kept.ok()) return bytes;
  const size_t inline_capacity = std::string().capacity();
  for (const Cells& row : kept->table.rows) {
    bytes += sizeof(Cells) + row.capacity() * sizeof(Cell);
    for (const Cell& cell : row) {
      const auto* text = std::get_if<SpillString>(&cell.value());
      if (text != nullptr && text->capacity() > inline_capacity) bytes += text->capacity();
    }
  }
  return bytes;
}

size_t OrderBytes(const absl::StatusOr<RowOrder>& order) {
  if (!order.ok()) return kEntryBytes;
  return kEntryBytes + order->rows.capacity() * sizeof(size_t) + order->branches.capacity();
}

bool MayFareBetter(const absl::StatusOr<KeptTable>& kept) {
  return !kept.ok() || CountErrors(kept->problems) > 0;
}

// Each part follows its length, so no two selections share a key.
std::string KeyOf(const ListedSession& session, std::string_view table,
                  const Selection& selection) {
  std::string key;
  const auto add = [&](std::string_view part) { key += fmt::format("{}:{}", part.size(), part); };
  const auto& [hosts, steps, focus] = selection;
  add(session.name);
  add(table);
  add(steps ? fmt::format("{}-{}", steps->first, steps->last) : "");
  add(focus.program);
  add(focus.op);
  add(focus.depth ? std::to_string(*focus.depth) : "");
  for (const std::string& host : std::set(hosts.begin(), hosts.end())) add(host);
  return key;
}

template <typename T>
absl::StatusOr<std::shared_ptr<const T>> Unwrap(
    const std::shared_ptr<const absl::StatusOr<T>>& outcome) {
  if (!outcome->ok()) return outcome->status();
  return std::shared_ptr<const T>(outcome, &**outcome);
}

}  // namespace

TableCache::TableCache(size_t memory_budget)
    : tables_(memory_budget - memory_budget / kBudgetsPerOrderBudget, TableBytes),
      orders_(memory_budget / kBudgetsPerOrderBudget, OrderBytes) {}

absl::StatusOr<TableCache::TablePointer> TableCache::Open(const ListedSession& session,
                                                          const TableDefinition& definition,
                                                          const Selection& selection) {
  tables_.ForgetIf(KeyOf(session, definition.name, selection), MayFareBetter);
  return Get(session, definition, selection);
}

absl::StatusOr<TableCache::TablePointer> TableCache::Get(const ListedSession& session,
                                                         const TableDefinition& definition,
                                                         const Selection& selection) {
  const auto fill = [&]() -> Outcome {
    FP_ASSIGN_OR_RETURN(FilledTables filled, FillTables(session, {&definition, 1}, selection));
    return KeptTable{std::move(filled.tables.front()), std::move(filled.problems), ++fillings_,
                     filled.hosts_read, session.Version()};
  };
  return Unwrap(tables_.Get(KeyOf(session, definition.name, selection), session.Version(), fill));
}

absl::StatusOr<TableCache::TablePointer> TableCache::OpenList(const ListedSession& session,
                                                              const Selection& selection) {
  const std::string key = KeyOf(session, "", selection);
  tables_.ForgetIf(key, MayFareBetter);
  return Unwrap(tables_.Get(key, session.Version(), [&] { return FillList(session, selection); }));
}

TableCache::Outcome TableCache::FillList(const ListedSession& session, const Selection& selection) {
  const std::vector<TableDefinition>& definitions = AllTables();
  FP_ASSIGN_OR_RETURN(FilledTables filled, FillTables(session, definitions, selection));
  KeptTable list{{.table = ListOfTables(definitions, filled)},
                 filled.problems,
                 ++fillings_,
                 filled.hosts_read,
                 session.Version()};
  // Alone, a table might read fewer hosts, escape another's failure, or give its own as an error.
  if (!selection.hosts.empty() || CountErrors(filled.problems) > 0) return list;
  for (size_t i = 0; i < definitions.size(); ++i) {
    FilledTable& each = filled.tables[i];
    if (each.table.rows.empty() && each.why_empty != definitions[i].why_empty) continue;
    tables_.Get(KeyOf(session, definitions[i].name, selection), session.Version(), [&] {
      return KeptTable{std::move(each), filled.problems, ++fillings_, filled.hosts_read,
                       session.Version()};
    });
  }
  return list;
}

absl::StatusOr<std::shared_ptr<const RowOrder>> TableCache::OrderOf(
    const KeptTable& table, const Arrangement& arrangement) {
  const auto& [filter, sort, unfold, toggled] = arrangement;
  const std::string key =
      fmt::format("{} {} {} {}:{}{}", table.serial, unfold ? static_cast<int>(*unfold) : -1,
                  fmt::join(toggled, ","), sort.size(), sort, filter);
  return Unwrap(
      orders_.Get(key, table.session_version, [&] { return Arrange(table.table, arrangement); }));
}

void TableCache::KeepOnly(const std::set<std::string>& versions) {
  tables_.KeepOnly(versions);
  orders_.KeepOnly(versions);
}

}  // namespace fleetprof
