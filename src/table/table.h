// A table of typed cells, declared once and rendered at the edge.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace fleetprof {

enum class Unit { kText, kCount, kBytes, kMilliseconds, kShare };

struct TableColumn {
  std::string heading;
  Unit unit;
};

// A cell with no value was not measured, which is not the same as 0.
class Cell {
 public:
  using Value = std::variant<std::monostate, uint64_t, double, std::string>;

  Cell() = default;
  Cell(uint64_t count) : value_(count) {}
  Cell(double number) : value_(number) {}
  Cell(std::string text) : value_(std::move(text)) {}
  Cell(std::optional<double> number) : Cell(number ? Cell(*number) : Cell()) {}

  const Value& value() const { return value_; }

 private:
  Value value_;
};

struct Table {
  std::vector<TableColumn> columns;
  std::vector<std::vector<Cell>> rows;
};

// Aligned columns for a terminal, with "-" for no value. Text is made printable.
std::string ToText(const Table& table);

}  // namespace fleetprof
