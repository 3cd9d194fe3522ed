#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "table/table.h"

namespace fleetprof {
namespace {

std::string CsvField(std::string_view raw) {
  std::string text = ToValidUtf8(raw);
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string JsonString(std::string_view text) { return nlohmann::json(ToValidUtf8(text)).dump(); }

// Both formats spell numbers and flags alike.
std::string Spell(const Cell& cell, std::string (*quote)(std::string_view), const char* absent) {
  return std::visit(
      [&]<typename T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return absent;
        } else if constexpr (std::is_same_v<T, std::string>) {
          return quote(value);
        } else if constexpr (std::is_same_v<T, double>) {
          return std::isfinite(value) ? fmt::format("{:.13g}", value + 0.0) : absent;
        } else {
          return fmt::format("{}", value);
        }
      },
      cell.value());
}

}  // namespace

std::string ToCsv(const Table& table) {
  std::string csv;
  const auto add_line = [&](const auto& field_at) {
    for (size_t c = 0; c < table.columns.size(); ++c) csv += (c == 0 ? "" : ",") + field_at(c);
    csv += "\r\n";
  };
  add_line([&](size_t c) { return CsvField(table.columns[c].name); });
  for (const std::vector<Cell>& row : table.rows) {
    add_line([&](size_t c) { return Spell(row[c], CsvField, ""); });
  }
  return csv;
}

std::string ToJson(const Table& table) {
  std::string json = "[";
  for (const std::vector<Cell>& row : table.rows) {
    json += &row == table.rows.data() ? "\n  {" : ",\n  {";
    for (size_t c = 0; c < row.size(); ++c) {
      json += fmt::format("{}{}: {}", c == 0 ? "" : ", ", JsonString(table.columns[c].name),
                          Spell(row[c], JsonString, "null"));
    }
    json += "}";
  }
  return json + (table.rows.empty() ? "]\n" : "\n]\n");
}

}  // namespace fleetprof
