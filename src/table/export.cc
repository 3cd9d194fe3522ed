#include "table/export.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/ascii.h"
#include "base/parallel.h"
#include "base/text.h"

namespace fleetprof {
namespace {

void AppendCsv(std::string_view raw, std::string& out) {
  std::string text = ToValidUtf8(raw);
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return void(out += text);
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

void AppendJson(std::string_view text, std::string& out) {
  if (IsPlainAscii(text) && text.find('"') == text.npos && text.find('\\') == text.npos) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += nlohmann::json(ToValidUtf8(text)).dump();
  }
}

std::string JsonString(std::string_view text) {
  std::string quoted;
  AppendJson(text, quoted);
  return quoted;
}

template <typename... Value>
void AppendNumber(std::string& out, Value... value) {
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value...).ptr);
}

// Both formats spell numbers and flags alike.
void Append(const Cell& cell, decltype(AppendCsv)* quote, std::string_view absent,
            std::string& out) {
  constexpr int kDigits = 13;
  constexpr double kFirstRounded = 1e13;
  const auto append_real = [&](double value) {
    if (!std::isfinite(value)) {
      out += absent;
    } else if (std::abs(value) < kFirstRounded && value == static_cast<int64_t>(value)) {
      AppendNumber(out, static_cast<int64_t>(value));
    } else {
      AppendNumber(out, value, std::chars_format::general, kDigits);
    }
  };
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          out += absent;
        } else if constexpr (std::is_same_v<T, SpillString>) {
          quote(value, out);
        } else if constexpr (std::is_same_v<T, bool>) {
          out += value ? "true" : "false";
        } else if constexpr (!std::is_same_v<T, double>) {
          AppendNumber(out, value);
        } else {
          append_real(value);
        }
      },
      cell.value());
}

// Spells a few blocks of rows at once, and hands them over in order.
template <typename AppendRow>
absl::Status WriteRows(size_t count, const AppendRow& append_row, const TextSink& sink) {
  constexpr size_t kBlock = 256;
  std::vector<std::string> blocks(4 * ThreadCount());
  for (size_t first = 0; first < count; first += blocks.size() * kBlock) {
    const size_t used = std::min(blocks.size(), (count - first + kBlock - 1) / kBlock);
    ParallelFor(used, [&](size_t block) {
      std::string text = std::move(blocks[block]);
      text.clear();
      const size_t begin = first + block * kBlock;
      for (size_t i = begin; i < std::min(count, begin + kBlock); ++i) append_row(i, text);
      blocks[block] = std::move(text);
    });
    for (const std::string& text : std::span(blocks).first(used)) FP_RETURN_IF_ERROR(sink(text));
  }
  return absl::OkStatus();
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

SpillVector<size_t> EveryRow(const Table& table) {
  SpillVector<size_t> rows(table.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

absl::Status WriteCsv(const Table& table, std::span<const size_t> rows, const TextSink& sink) {
  const auto append_line = [&](const auto& append_field, std::string& out) {
    for (size_t c = 0; c < table.columns.size(); ++c) {
      if (c > 0) out += ',';
      append_field(c);
    }
    out += "\r\n";
  };
  std::string head;
  append_line([&](size_t c) { AppendCsv(table.columns[c].name, head); }, head);
  FP_RETURN_IF_ERROR(sink(head));
  const auto append_row = [&](size_t i, std::string& out) {
    append_line([&](size_t c) { Append(table.rows[rows[i]][c], AppendCsv, "", out); }, out);
  };
  return WriteRows(rows.size(), append_row, sink);
}

absl::Status WriteJson(const Table& table, std::span<const size_t> rows, const TextSink& sink) {
  std::vector<std::string> keys;
  keys.reserve(table.columns.size());
  for (const TableColumn& column : table.columns) {
    keys.push_back((keys.empty() ? "" : ", ") + JsonString(column.name) + ": ");
  }
  const auto append_row = [&](size_t i, std::string& out) {
    out += i == 0 ? "[\n  {" : ",\n  {";
    for (size_t c = 0; c < keys.size(); ++c)
      Append(table.rows[rows[i]][c], AppendJson, "null", out += keys[c]);
    out += '}';
  };
  FP_RETURN_IF_ERROR(WriteRows(rows.size(), append_row, sink));
  return sink(rows.empty() ? "[]\n" : "\n]\n");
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
