#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/size.h"
#include "base/time.h"
#include "table/arrange.h"
#include "table/cell_text.h"
#include "table/document.h"
#include "table/table.h"
#include "table/width.h"

namespace fleetprof {
namespace {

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
    case Unit::kEstimatedBytes:
      if (std::abs(number) > 1e18) return FormatAmount(number) + "B";
      return (number < 0 ? "-" : "") + FormatBytes(std::llround(std::abs(number)));
    default:
      return Decimal(number);
  }
}

}  // namespace

std::string Abridged(std::string_view utf8, size_t kept) {
  if (utf8.size() <= 2 * kept + 3) return std::string(utf8);
  const auto boundary = [&](size_t at) {
    while (at > 0 && (utf8[at] & 0xc0) == 0x80) --at;
    return at;
  };
  return fmt::format("{}...{}", utf8.substr(0, boundary(kept)),
                     utf8.substr(boundary(utf8.size() - kept)));
}

std::string CellText(const Cell& cell, Unit unit) {
  constexpr size_t kKeptOfLongText = 45;
  const Cell::Value& value = cell.value();
  if (const auto* text = std::get_if<SpillString>(&value)) {
    return ToPrintable(unit == Unit::kLongText ? Abridged(*text, kKeptOfLongText)
                                               : std::string(*text));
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

size_t IndentOf(const Table& table, size_t row, size_t column) {
  constexpr uint64_t kDeepest = 32;
  const auto first_long = std::ranges::find(table.columns, Unit::kLongText, &TableColumn::unit);
  if (first_long != table.columns.begin() + column || !IsTree(table.columns)) return 0;
  const auto* level = std::get_if<uint64_t>(&table.rows[row][*FindColumn(table, "depth")].value());
  return level == nullptr ? 0 : std::min(*level, kDeepest);
}

std::vector<size_t> ShownColumns(const Table& table, TableColumn::Rank lowest) {
  std::vector<size_t> shown;
  for (size_t c = 0; c < table.columns.size(); ++c) {
    if (lowest == TableColumn::kDetail || !table.IsDetail(c)) shown.push_back(c);
  }
  return shown;
}

std::string ToText(const Table& table, TableColumn::Rank lowest) {
  SpillVector<SpillString> lines(table.rows.size() + 1);
  std::vector<std::string> cells(lines.size());
  const std::vector<size_t> shown = ShownColumns(table, lowest);
  for (const size_t c : shown) {
    const TableColumn& column = table.columns[c];
    cells[0] = ToPrintable(column.name);
    for (size_t r = 0; r < table.rows.size(); ++r) {
      cells[r + 1] = CellText(table.rows[r][c], column.unit);
      cells[r + 1].insert(0, 2 * IndentOf(table, r, c), ' ');
    }
    const size_t width = TextWidth(*std::ranges::max_element(cells, {}, TextWidth));
    // Nothing follows the last text, and one of its cells may be very long.
    const bool pads = c != shown.back() || !AlignsLeft(column.unit);
    for (size_t r = 0; r < lines.size(); ++r) {
      const std::string padding(pads ? width - TextWidth(cells[r]) : 0, ' ');
      lines[r] += (AlignsLeft(column.unit) ? cells[r] + padding : padding + cells[r]) + "  ";
    }
  }

  std::string text;
  for (const std::string_view line : lines) {
    text.append(line, 0, line.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string ToText(const Document& document) {
  std::string all;
  for (const Passage& passage : document) {
    std::string text = passage.headline.empty() ? "" : ToPrintable(passage.headline) + "\n";
    for (const Fact& fact : passage.facts) {
      text += fmt::format("{:<{}}{}\n", fact.title, passage.title_width, ToPrintable(fact.text));
    }
    if (passage.table) text += ToText(*passage.table, passage.lowest);
    for (const std::string& sentence : passage.sentences) text += ToPrintable(sentence) + "\n";
    if (!text.empty()) all += (all.empty() ? "" : "\n") + text;
  }
  return all;
}

}  // namespace fleetprof
