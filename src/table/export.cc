#include "table/export.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.h"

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

std::vector<size_t> EveryRow(const Table& table) {
  std::vector<size_t> rows(table.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

const char* NameOf(Unit unit) {
  switch (unit) {
    case Unit::kText:
      return "text";
    case Unit::kLongText:
      return "long_text";
    case Unit::kFlag:
      return "flag";
    case Unit::kNumber:
      return "number";
    case Unit::kDecimal:
      return "decimal";
    case Unit::kCount:
      return "count";
    case Unit::kLargeCount:
      return "large_count";
    case Unit::kBytes:
      return "bytes";
    case Unit::kMilliseconds:
      return "milliseconds";
    case Unit::kMicroseconds:
      return "microseconds";
    case Unit::kShare:
      return "share";
  }
  return "text";
}

std::string Gather(decltype(WriteCsv)* write, const Table& table, std::span<const size_t> rows) {
  std::string all;
  const auto append = [&](std::string_view text) {
    all += text;
    return absl::OkStatus();
  };
  write(table, rows, append).IgnoreError();
  return all;
}

}  // namespace

absl::Status WriteCsv(const Table& table, std::span<const size_t> rows, const TextSink& sink) {
  const auto write_line = [&](const auto& field_at) {
    std::string line;
    for (size_t c = 0; c < table.columns.size(); ++c) line += (c == 0 ? "" : ",") + field_at(c);
    return sink(line += "\r\n");
  };
  FP_RETURN_IF_ERROR(write_line([&](size_t c) { return CsvField(table.columns[c].name); }));
  for (const size_t r : rows) {
    FP_RETURN_IF_ERROR(write_line([&](size_t c) { return Spell(table.rows[r][c], CsvField, ""); }));
  }
  return absl::OkStatus();
}

absl::Status WriteJson(const Table& table, std::span<const size_t> rows, const TextSink& sink) {
  std::vector<std::string> keys;
  keys.reserve(table.columns.size());
  for (const TableColumn& column : table.columns) {
    keys.push_back((keys.empty() ? "" : ", ") + JsonString(column.name) + ": ");
  }
  std::string line;
  for (const size_t r : rows) {
    line = line.empty() ? "[\n  {" : ",\n  {";
    for (size_t c = 0; c < keys.size(); ++c) {
      line.append(keys[c]).append(Spell(table.rows[r][c], JsonString, "null"));
    }
    FP_RETURN_IF_ERROR(sink(line += "}"));
  }
  return sink(rows.empty() ? "[]\n" : "\n]\n");
}

std::string ToJson(const Table& table, std::span<const size_t> rows) {
  return Gather(WriteJson, table, rows);
}

std::string ToCsv(const Table& table) { return Gather(WriteCsv, table, EveryRow(table)); }

std::string ToJson(const Table& table) { return ToJson(table, EveryRow(table)); }

std::string ColumnsToJson(std::span<const TableColumn> columns) {
  std::string list;
  for (const TableColumn& column : columns) {
    list += fmt::format(R"({}{{"name":{},"unit":"{}","meaning":{},"detail":{}}})",
                        list.empty() ? "" : ",", JsonString(column.name), NameOf(column.unit),
                        JsonString(column.meaning), column.rank == TableColumn::kDetail);
  }
  return "[" + list + "]";
}

std::string ToDescribedJson(const Table& table) {
  return fmt::format(R"({{"columns":{},"rows":{}}})", ColumnsToJson(table.columns), ToJson(table));
}

}  // namespace fleetprof
