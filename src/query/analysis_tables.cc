#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "query/tables.h"

namespace fleetprof::sql {
namespace {

constexpr std::array kParameters = {"for_program", "for_op", "for_depth", "for_hosts", "for_steps"};
using Parameters = std::array<std::string, kParameters.size()>;  // Empty where not given.

absl::StatusOr<Selection> SelectionOf(const Parameters& parameters) {
  const auto& [program, op, depth, hosts, steps] = parameters;
  Selection selection{.hosts = ParseHostList(hosts), .focus = {program, op}};
  if (!steps.empty()) {
    FP_ASSIGN_OR_RETURN(selection.steps, ParseStepRange(steps));
  }
  if (!depth.empty()) {
    const int64_t number = ArgumentView(std::string_view(depth)).Integer().value_or(-1);
    if (number < 0 || number > INT32_MAX) {
      return absl::InvalidArgumentError(fmt::format("'{}' is not a depth, such as 2", depth));
    }
    selection.focus.depth = static_cast<int>(number);
  }
  return selection;
}

// A filled table. SQLite makes no index of a virtual table, so joins would be quadratic without
// the ones that this makes.
class IndexedRows {
 public:
  IndexedRows(std::shared_ptr<const Table> table, int64_t serial)
      : table_(std::move(table)), serial_(serial) {}

  const Rows& rows() const { return table_->rows; }
  int64_t RowId(size_t row) const { return serial_ << 32 | static_cast<int64_t>(row); }

  // The rows that may meet an equality, or nothing if it cannot tell.
  std::optional<std::span<const uint32_t>> Find(const Constraint& constraint) {
    const bool is_text = IsText(table_->columns[constraint.column]);
    const auto [entry, is_new] = indexes_.try_emplace(constraint.column);
    if (is_new) entry->second = IndexOf(constraint.column, is_text);
    if (!entry->second) return std::nullopt;
    const auto found = entry->second->find(is_text ? Key(constraint.text) : Key(constraint.low));
    return found == entry->second->end() ? std::span<const uint32_t>() : found->second;
  }

 private:
  using Key = std::variant<std::string_view, double>;
  using Index = std::unordered_map<Key, SpillVector<uint32_t>, std::hash<Key>, std::equal_to<>,
                                   SpillAllocator<std::pair<const Key, SpillVector<uint32_t>>>>;

  static std::optional<Key> KeyOf(const Cell& cell) {
    return std::visit(
        []<typename T>(const T& value) -> std::optional<Key> {
          if constexpr (std::is_same_v<T, SpillString>) return std::string_view(value);
          if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(value);
          return std::nullopt;
        },
        cell.value());
  }

  // Nothing for a column that mixes texts and numbers, which SQLite may convert to compare.
  std::optional<Index> IndexOf(int column, bool is_text) const {
    Index index;
    for (uint32_t row = 0; row < rows().size(); ++row) {
      const std::optional<Key> key = KeyOf(rows()[row][column]);
      if (!key) continue;
      if (std::holds_alternative<std::string_view>(*key) != is_text) return std::nullopt;
      index[*key].push_back(row);
    }
    return index;
  }

  const std::shared_ptr<const Table> table_;
  const int64_t serial_;
  std::map<int, std::optional<Index>> indexes_;
};

// The fillings of one table, for the parameters that the query gave last.
class Fillings {
 public:
  using Filler = std::function<absl::StatusOr<std::shared_ptr<const Table>>(const Selection&)>;

  explicit Fillings(Filler fill) : fill_(std::move(fill)) {}

  absl::StatusOr<std::shared_ptr<IndexedRows>> For(const Parameters& parameters) {
    if (const auto found = held_.find(parameters); found != held_.end()) return found->second;
    constexpr size_t kMostHeld = 16;
    if (held_.size() == kMostHeld) held_.clear();
    FP_ASSIGN_OR_RETURN(const Selection selection, SelectionOf(parameters));
    FP_ASSIGN_OR_RETURN(std::shared_ptr<const Table> table, fill_(selection));
    const int64_t serial = serials_.try_emplace(parameters, std::ssize(serials_)).first->second;
    return held_[parameters] = std::make_shared<IndexedRows>(std::move(table), serial);
  }

 private:
  const Filler fill_;
  std::map<Parameters, std::shared_ptr<IndexedRows>> held_;
  std::map<Parameters, int64_t> serials_;
};

void SetCell(sqlite3_context* result, const Cell& cell) {
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, SpillString>) {
          SetText(result, value, SQLITE_TRANSIENT);
        } else if constexpr (std::is_same_v<T, double>) {
          if (std::isfinite(value)) sqlite3_result_double(result, value);
        } else if constexpr (std::is_same_v<T, uint64_t>) {
          SetUnsigned(result, value);
        } else if constexpr (std::is_integral_v<T>) {
          sqlite3_result_int64(result, value);
        }
      },
      cell.value());
}

class RowCursor final : public Cursor {
 public:
  RowCursor(int columns, std::shared_ptr<Fillings> fillings)
      : columns_(columns), fillings_(std::move(fillings)) {}

  absl::Status Start(const Scan& scan) override {
    const std::span<const Constraint> constraints = scan.constraints;
    Parameters parameters;
    given_ = {};
    for (const Constraint& constraint : constraints) {
      if (constraint.column < columns_) continue;
      given_[constraint.column - columns_].reset(sqlite3_value_dup(constraint.value));
      parameters[constraint.column - columns_] = TextOf(constraint.value);
    }
    FP_ASSIGN_OR_RETURN(table_, fillings_->For(parameters));
    position_ = 0;
    listed_.reset();
    for (const Constraint& constraint : constraints) {
      if (constraint.column >= columns_) continue;
      const auto rows = table_->Find(constraint);
      if (rows && rows->size() < Count()) listed_ = rows;
    }
    return absl::OkStatus();
  }

  absl::Status Next() override {
    ++position_;
    return absl::OkStatus();
  }

  bool Done() const override { return position_ >= Count(); }
  absl::StatusOr<int64_t> RowId() const override { return table_->RowId(Row()); }

  absl::Status Read(int column, sqlite3_context* result) override {
    if (column < columns_) {
      SetCell(result, table_->rows()[Row()][column]);
    } else if (sqlite3_value* value = given_[column - columns_].get()) {
      sqlite3_result_value(result, value);
    }
    return absl::OkStatus();
  }

 private:
  struct FreeValue {
    void operator()(sqlite3_value* value) const { sqlite3_value_free(value); }
  };

  size_t Count() const { return listed_ ? listed_->size() : table_->rows().size(); }
  size_t Row() const { return listed_ ? (*listed_)[position_] : position_; }

  const int columns_;
  const std::shared_ptr<Fillings> fillings_;
  std::array<std::unique_ptr<sqlite3_value, FreeValue>, kParameters.size()> given_;
  std::shared_ptr<IndexedRows> table_;
  std::optional<std::span<const uint32_t>> listed_;
  size_t position_ = 0;
};

VirtualTable TableOfRows(const SqlTable& schema, Fillings::Filler fill) {
  return {.schema = &schema,
          .usual_rows = 1000,
          .share_left = [](int, bool is_equality) { return is_equality ? 0.1 : 1; },
          .open =
              [&schema, fillings = std::make_shared<Fillings>(std::move(fill))] {
                return std::make_unique<RowCursor>(std::ssize(schema.columns), fillings);
              }};
}

const SqlTable& ColumnsSchema() {
  static const auto* const schema =
      new SqlTable{"columns",
                   "The columns of all these tables",
                   {{"table_name", Unit::kText, "The table that has it"},
                    {"name", Unit::kText, "The column's name"},
                    {"meaning", Unit::kText, "What it holds"}}};
  return *schema;
}

std::shared_ptr<const Table> ListColumns(const Selection&) {
  auto list = std::make_shared<Table>(Table{ColumnsSchema().columns});
  for (const SqlTable& table : SqlTables()) {
    for (const TableColumn& column : table.columns) {
      list->rows.push_back({table.name, column.name, column.meaning});
    }
  }
  return list;
}

}  // namespace

std::vector<VirtualTable> AnalysisTables(Context& context) {
  std::vector<VirtualTable> tables = {TableOfRows(ColumnsSchema(), ListColumns)};
  for (const TableDefinition& definition : AllTables()) {
    const auto fill =
        [&context,
         &definition](const Selection& selection) -> absl::StatusOr<std::shared_ptr<const Table>> {
      FP_ASSIGN_OR_RETURN(const auto filled, context.Fill(definition, selection));
      return std::shared_ptr<const Table>(filled, &filled->table);
    };
    const SqlTable& schema = *std::ranges::find(SqlTables(), definition.name, &SqlTable::name);
    tables.push_back(TableOfRows(schema, fill));
  }
  return tables;
}

}  // namespace fleetprof::sql

namespace fleetprof {

const std::vector<SqlTable>& SqlTables() {
  static const auto* const tables = [] {
    auto* all = new std::vector{sql::EventsSchema(), sql::ArgumentsSchema()};
    for (const TableDefinition& table : AllTables()) {
      all->push_back({table.name,
                      table.question,
                      table.columns,
                      {sql::kParameters.begin(), sql::kParameters.end()}});
    }
    all->push_back(sql::ColumnsSchema());
    return all;
  }();
  return *tables;
}

}  // namespace fleetprof
