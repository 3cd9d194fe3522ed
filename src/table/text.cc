#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time.h"
#include "table/table.h"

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

std::string CellText(const Cell& cell, Unit unit) {
  const Cell::Value& value = cell.value();
  if (const auto* text = std::get_if<std::string>(&value)) {
    return ToPrintable(unit == Unit::kLongText ? Abridged(*text) : *text);
  }
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "yes" : "no";
  if (const auto* number = std::get_if<int64_t>(&value)) return std::to_string(*number);
  if (const auto* count = std::get_if<uint64_t>(&value)) {
    return unit == Unit::kBytes ? FormatBytes(*count) : FormatCount(*count);
  }
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr) return "-";
  if (unit == Unit::kShare) return fmt::format("{:.1f}%", 100 * *number);
  return FormatMilliseconds(unit == Unit::kMicroseconds ? *number / 1000 : *number);
}

bool IsText(Unit unit) { return unit == Unit::kText || unit == Unit::kLongText; }

size_t Width(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

std::string ToText(const Table& table) {
  const size_t columns = table.columns.size();
  std::vector<std::vector<std::string>> lines(table.rows.size() + 1);
  std::vector<size_t> widths(columns);
  for (size_t c = 0; c < columns; ++c) {
    lines[0].push_back(table.columns[c].name);
    for (size_t r = 0; r < table.rows.size(); ++r) {
      lines[r + 1].push_back(CellText(table.rows[r][c], table.columns[c].unit));
    }
    for (const auto& line : lines) widths[c] = std::max(widths[c], Width(line[c]));
  }

  std::string text;
  for (const std::vector<std::string>& line : lines) {
    for (size_t c = 0; c < columns; ++c) {
      const std::string padding(widths[c] - Width(line[c]), ' ');
      text += IsText(table.columns[c].unit) ? line[c] + padding : padding + line[c];
      text += "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace fleetprof
