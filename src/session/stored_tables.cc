#include "session/stored_tables.h"

#include <algorithm>

#include "base/memory_limit.h"
#include "session/stored/derived_files.h"

namespace fleetprof::stored {

template <>
struct Form<Cell> {
  static void Put(Encoder& out, const Cell& cell) {
    out.Put(cell.value().index());
    const auto put = [&]<typename T>(const T& value) {
      if constexpr (!std::is_same_v<T, std::monostate>) out.Put(value);
    };
    std::visit(put, cell.value());
  }

  static void Get(Decoder& in, Cell& cell) {
    size_t index = 0;
    in.Get(index);
    in.Require(index < std::variant_size_v<Cell::Value>);
    GetAlternative<1>(in, index, cell);
  }

  template <size_t kIndex>
  static void GetAlternative(Decoder& in, size_t index, Cell& cell) {
    if constexpr (kIndex < std::variant_size_v<Cell::Value>) {
      if (index != kIndex) return GetAlternative<kIndex + 1>(in, index, cell);
      std::variant_alternative_t<kIndex, Cell::Value> value{};
      in.Get(value);
      cell = std::move(value);
    }
  }
};

// Its columns come from its definition.
template <>
struct Form<Table> {
  static void Put(Encoder& out, const Table& table) { out.Put(table.rows); }
  static void Get(Decoder& in, Table& table) { in.Get(table.rows); }
};

template <>
struct Form<Problem::Severity> : EnumForm<Problem::Severity::kWarning> {};

FP_STORED_FIELDS(Problem, file, message, severity);
FP_STORED_FIELDS(FilledTable, table, why_empty, notes);
FP_STORED_FIELDS(FilledTables, tables, hosts_read, problems);
FP_STORED_FIELDS(StepRange, first, last);
FP_STORED_FIELDS(Focus, program, op, depth);
FP_STORED_FIELDS(Selection, hosts, steps, focus);

std::string SelectionKey(std::string_view table, Selection selection) {
  std::ranges::sort(selection.hosts);
  return Encode(table, selection);
}

std::string TablesKey(const ListedSession& session, std::span<const TableDefinition> definitions,
                      const Selection& selection) {
  Encoder key;
  key.Put(selection, session.problems, definitions.size());
  for (const TableDefinition& definition : definitions) key.Put(definition.name);
  for (const HostFile& host : session.files) key.Put(host.host, CacheKey(Kind::kSummary, host));
  return "tables\n" + std::move(key).Finish();
}

std::optional<FilledTables> FindTables(const std::string& key,
                                       std::span<const TableDefinition> definitions) {
  const std::shared_ptr<const File> file = FindInCache(key);
  FilledTables filled;
  if (!file || !Decode(file->head(), filled) || filled.tables.size() != definitions.size()) {
    return std::nullopt;
  }
  for (size_t i = 0; i < definitions.size(); ++i) {
    Table& table = filled.tables[i].table;
    table.columns = definitions[i].columns;
    const auto fits = [&](const auto& row) { return row.size() == table.columns.size(); };
    if (!std::ranges::all_of(table.rows, fits)) return std::nullopt;
  }
  return filled;
}

void KeepTables(const std::string& key, std::span<const FilledTable> tables, size_t hosts_read,
                const std::vector<Problem>& problems) {
  // The stored form is put together in memory.
  const size_t most_cells = std::min<size_t>(20'000'000, MemoryLimit() / 100);
  size_t cells = 0;
  for (const FilledTable& each : tables) {
    cells += each.table.rows.size() * each.table.columns.size();
  }
  if (cells > most_cells) return;
  // In the form of FilledTables.
  KeepInCache(key, [&](const AddPart&) {
    Encoder out;
    out.Put(tables.size());
    for (const FilledTable& each : tables) out.Put(each);
    out.Put(hosts_read, problems);
    return std::move(out).Finish();
  });
}

}  // namespace fleetprof::stored
