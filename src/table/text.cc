#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time.h"
#include "table/table.h"

namespace fleetprof {
namespace {

std::string CellText(const Cell& cell, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&cell.value())) return ToPrintable(*text);
  if (const auto* count = std::get_if<uint64_t>(&cell.value())) {
    return unit == Unit::kBytes ? FormatBytes(*count) : FormatCount(*count);
  }
  if (const auto* number = std::get_if<double>(&cell.value())) {
    return unit == Unit::kShare ? fmt::format("{:.1f}%", 100 * *number)
                                : FormatMilliseconds(*number);
  }
  return "-";
}

size_t Width(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

std::string ToText(const Table& table) {
  const size_t columns = table.columns.size();
  std::vector<std::vector<std::string>> lines(table.rows.size() + 1);
  std::vector<size_t> widths(columns);
  for (size_t c = 0; c < columns; ++c) {
    lines[0].push_back(table.columns[c].heading);
    for (size_t r = 0; r < table.rows.size(); ++r) {
      lines[r + 1].push_back(CellText(table.rows[r][c], table.columns[c].unit));
    }
    for (const auto& line : lines) widths[c] = std::max(widths[c], Width(line[c]));
  }

  std::string text;
  for (const std::vector<std::string>& line : lines) {
    for (size_t c = 0; c < columns; ++c) {
      const std::string padding(widths[c] - Width(line[c]), ' ');
      text += table.columns[c].unit == Unit::kText ? line[c] + padding : padding + line[c];
      text += "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace fleetprof
