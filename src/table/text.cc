#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/size.h"
#include "base/time.h"
#include "table/arrange.h"
#include "table/table.h"
#include "table/width.h"

namespace fleetprof {
namespace {

// Kernel names run to thousands of characters, and differ at both ends.
std::string Abridged(std::string_view text) {
  constexpr size_t kKept = 45;
  if (text.size() <= 2 * kKept + 3) return std::string(text);
  const auto boundary = [&](size_t at) {
    while (at > 0 && (text[at] & 0xc0) == 0x80) --at;
    return at;
  };
  return fmt::format("{}...{}", text.substr(0, boundary(kKept)),
                     text.substr(boundary(text.size() - kKept)));
}

// Three significant digits, or all that a large number has before its point.
std::string Decimal(double number) {
  if (std::abs(number) < 99.95 || std::abs(number) > 1e18) return fmt::format("{:.3g}", number);
  return (number < 0 ? "-" : "") + FormatCount(std::llround(std::abs(number)));
}

std::string NumberText(double number, Unit unit) {
  if (!std::isfinite(number)) return "-";
  switch (unit) {
    case Unit::kShare:
      return fmt::format("{:.1f}%", 100 * number);
    case Unit::kMilliseconds:
      return FormatMilliseconds(number);
    case Unit::kMicroseconds:
      return FormatMilliseconds(number / 1000);
    case Unit::kLargeCount:
      return FormatAmount(number);
    case Unit::kBytes:
      if (std::abs(number) > 1e18) return FormatAmount(number) + "B";
      return (number < 0 ? "-" : "") + FormatBytes(std::llround(std::abs(number)));
    default:
      return Decimal(number);
  }
}

std::string CellText(const Cell& cell, Unit unit) {
  const Cell::Value& value = cell.value();
  if (const auto* text = std::get_if<SpillString>(&value)) {
    return ToPrintable(unit == Unit::kLongText ? Abridged(*text) : std::string(*text));
  }
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "yes" : "no";
  const bool is_exact = unit == Unit::kNumber || unit == Unit::kCount;
  if (const auto* number = std::get_if<int64_t>(&value)) {
    return is_exact ? std::to_string(*number) : NumberText(static_cast<double>(*number), unit);
  }
  if (const auto* count = std::get_if<uint64_t>(&value)) {
    if (unit == Unit::kNumber) return std::to_string(*count);
    return is_exact ? FormatCount(*count) : NumberText(static_cast<double>(*count), unit);
  }
  const auto* number = std::get_if<double>(&value);
  return number == nullptr ? "-" : NumberText(*number, unit);
}

bool IsText(Unit unit) { return unit == Unit::kText || unit == Unit::kLongText; }

// A tree shows in the first column of long text.
void IndentIfTree(const Table& table, size_t column, std::vector<std::string>& cells) {
  const auto first_long = std::ranges::find(table.columns, Unit::kLongText, &TableColumn::unit);
  if (!IsTree(table.columns) || first_long != table.columns.begin() + column) return;
  const size_t depth = *FindColumn(table, "depth");
  constexpr uint64_t kDeepest = 32;
  for (size_t r = 0; r < table.rows.size(); ++r) {
    const auto* level = std::get_if<uint64_t>(&table.rows[r][depth].value());
    if (level != nullptr) cells[r + 1].insert(0, 2 * std::min(*level, kDeepest), ' ');
  }
}

}  // namespace

std::string ToText(const Table& table, TableColumn::Rank lowest) {
  SpillVector<SpillString> lines(table.rows.size() + 1);
  std::vector<std::string> cells(lines.size());
  std::vector<size_t> shown;
  for (size_t c = 0; c < table.columns.size(); ++c) {
    if (lowest == TableColumn::kDetail || !table.IsDetail(c)) shown.push_back(c);
  }
  for (const size_t c : shown) {
    const TableColumn& column = table.columns[c];
    cells[0] = ToPrintable(column.name);
    for (size_t r = 0; r < table.rows.size(); ++r) {
      cells[r + 1] = CellText(table.rows[r][c], column.unit);
    }
    IndentIfTree(table, c, cells);
    const size_t width = TextWidth(*std::ranges::max_element(cells, {}, TextWidth));
    // Nothing follows the last text, and one of its cells may be very long.
    const bool pads = c != shown.back() || !IsText(column.unit);
    for (size_t r = 0; r < lines.size(); ++r) {
      const std::string padding(pads ? width - TextWidth(cells[r]) : 0, ' ');
      lines[r] += (IsText(column.unit) ? cells[r] + padding : padding + cells[r]) + "  ";
    }
  }

  std::string text;
  for (const std::string_view line : lines) {
    text.append(line, 0, line.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace fleetprof
