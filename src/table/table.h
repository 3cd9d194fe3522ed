// A table of typed cells, declared once and rendered at the edge.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <algorithm>
#include "base/spill.h"

namespace fleetprof {

// It decides how a terminal shows a cell. CSV and JSON have the plain value.
enum class Unit {
  kText,
  kLongText,  // It may lose its middle.
  kFlag,
  kNumber,
  kDecimal,  // A rate or a ratio, whose column names its unit.
  kCount,
  kLargeCount,  // It is rounded, as in 1.23 G.
  kBytes,
  kEstimatedBytes,  // Shown as kBytes, but not always whole: a mean, or a share of an estimate.
  kMilliseconds,
  kMicroseconds,
  kShare,  // UnitNamed takes it to be the last.
};

struct TableColumn {
  // A terminal has no room for all columns, so it shows details only on request.
  // A column that is kWhereKnown is a detail unless some row has a value in it.
  enum Rank { kMain, kDetail, kWhereKnown };

  std::string name;
  Unit unit;
  std::string meaning;
  Rank rank = kMain;
};

// A cell with no value was not measured, which is not the same as 0.
class Cell {
 public:
  using Value = std::variant<std::monostate, bool, int64_t, uint64_t, double, SpillString>;

  Cell() = default;
  Cell(bool flag) : value_(flag) {}
  Cell(int64_t number) : value_(number) {}
  Cell(uint64_t count) : value_(count) {}
  Cell(double number) : value_(number) {}
  Cell(std::string_view text) : value_(std::in_place_type<SpillString>, text) {}
  Cell(const std::string& text) : Cell(std::string_view(text)) {}
  Cell(const SpillString& text) : Cell(std::string_view(text)) {}
  Cell(const char* text) : Cell(std::string_view(text)) {}
  template <typename T>
  Cell(std::optional<T> value) : Cell(value ? Cell(*std::move(value)) : Cell()) {}

  const Value& value() const { return value_; }

 private:
  Value value_;
};

// No value for empty text.
inline Cell TextOrNone(std::string_view text) { return text.empty() ? Cell() : Cell(text); }

// No value if there is nothing to divide by.
inline Cell Ratio(double part, double whole) { return whole > 0 ? Cell(part / whole) : Cell(); }

// Some tables have a row for each event.
using Cells = SpillVector<Cell>;
using Rows = SpillVector<Cells>;

struct Table {
  std::vector<TableColumn> columns;
  Rows rows;

  // Whether the column is shown only to those who ask for all.
  bool IsDetail(size_t column) const {
    const auto lacks_value = [&](const Cells& row) { return row[column].value().index() == 0; };
    const TableColumn::Rank rank = columns[column].rank;
    return rank == TableColumn::kWhereKnown ? std::ranges::all_of(rows, lacks_value)
                                            : rank == TableColumn::kDetail;
  }
};

// Returns how many rows it drops.
inline size_t KeepFirstRows(Table& table, size_t most) {
  const size_t dropped = table.rows.size() - std::min(table.rows.size(), most);
  table.rows.resize(table.rows.size() - dropped);
  return dropped;
}

// Aligned columns for a terminal, with "-" for no value. Text is made printable.
std::string ToText(const Table& table, TableColumn::Rank lowest = TableColumn::kMain);

// RFC 4180, with an empty field for no value. Text that a spreadsheet would run as a formula gets
// an apostrophe in front.
std::string ToCsv(const Table& table);

// A list of row objects, with null for no value.
std::string ToJson(const Table& table);

}  // namespace fleetprof
