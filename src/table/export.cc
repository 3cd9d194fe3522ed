#include "table/export.h"

#include <fmt/format.h>

#include <numeric>

#include "base/json_string.h"

namespace fleetprof {
namespace {

std::string JsonString(std::string_view text) {
  ByteBuffer quoted;
  AppendJsonString(text, quoted);
  return std::string(quoted.view());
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
    case Unit::kEstimatedBytes:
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

using RowWriter = absl::Status(const Table&, std::span<const size_t>, const TextSink&);

std::string Gather(RowWriter* write, const Table& table, std::span<const size_t> rows) {
  std::string all;
  const auto append = [&](std::string_view text) {
    all += text;
    return absl::OkStatus();
  };
  write(table, rows, append).IgnoreError();
  return all;
}

}  // namespace

SpillVector<size_t> EveryRow(const Table& table) {
  SpillVector<size_t> rows(table.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::string ToJson(const Table& table, std::span<const size_t> rows) {
  return Gather(WriteJson, table, rows);
}

std::string ToCsv(const Table& table) { return Gather(WriteCsv, table, EveryRow(table)); }

std::string ToJson(const Table& table) { return ToJson(table, EveryRow(table)); }

std::optional<Unit> UnitNamed(std::string_view name) {
  for (int unit = 0; unit <= static_cast<int>(Unit::kShare); ++unit) {
    if (name == NameOf(static_cast<Unit>(unit))) return static_cast<Unit>(unit);
  }
  return std::nullopt;
}

std::string ColumnsToJson(const Table& table) {
  std::string list;
  for (size_t c = 0; c < table.columns.size(); ++c) {
    const TableColumn& column = table.columns[c];
    list += fmt::format(R"({}{{"name":{},"unit":"{}","meaning":{},"detail":{}}})",
                        list.empty() ? "" : ",", JsonString(column.name), NameOf(column.unit),
                        JsonString(column.meaning), table.IsDetail(c));
  }
  return "[" + list + "]";
}

std::string ToDescribedJson(const Table& table) {
  return fmt::format(R"({{"columns":{},"rows":{}}})", ColumnsToJson(table), ToJson(table));
}

}  // namespace fleetprof
