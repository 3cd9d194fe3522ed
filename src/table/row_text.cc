// Rows as CSV and JSON. Both formats spell numbers and flags alike.
#include <array>
#include <bit>
#include <cmath>

#include "base/ascii.h"
#include "base/in_order.h"
#include "base/json_string.h"
#include "base/text.h"
#include "table/columnar.h"
#include "table/export.h"
#include "table/real_text.h"

namespace fleetprof {
namespace {

void AppendCsvField(std::string_view raw, ByteBuffer& out) {
  const bool is_formula = !raw.empty() && Contains("=+-@\t\r", raw.substr(0, 1));
  const std::string_view guard = is_formula ? "'" : "";
  if (IsPlainAscii<'"', ','>(raw)) return void(out.Append(guard).Append(raw));
  const std::string valid = ToValidUtf8(raw);
  std::string_view text = valid;
  if (text.find_first_of(",\"\r\n") == text.npos) return void(out.Append(guard).Append(text));
  out.Append('"').Append(guard);
  for (size_t at = 0; (at = text.find('"')) != text.npos; text.remove_prefix(at + 1)) {
    out.Append(text.substr(0, at + 1)).Append('"');
  }
  out.Append(text).Append('"');
}

struct RowFormat {
  std::string head;
  std::string_view between_rows;
  std::vector<std::string> before_cell;  // By column.
  std::string_view after_row;
  std::string_view tail;
  std::string_view absent;
  void (*quote)(std::string_view, ByteBuffer&);

  std::string Quoted(std::string_view text) const {
    ByteBuffer out;
    quote(text, out);
    return std::move(out).Take();
  }

  void AppendReal(double number, ByteBuffer& out) const {
    if (std::isfinite(number)) {
      AppendRounded(number, out);
    } else {
      out.Append(absent);
    }
  }

  // `append_cell(column)` appends one to `out`.
  template <typename AppendCell>
  void AppendRow(size_t row, const AppendCell& append_cell, ByteBuffer& out) const {
    if (row > 0) out.Append(between_rows);
    for (size_t c = 0; c < before_cell.size(); ++c) {
      const std::string& before = before_cell[c];
      before.size() == 1 ? out.Append(before[0]) : out.Append(before);
      append_cell(c);
    }
    out.Append(after_row);
  }
};

RowFormat CsvFormat(const auto& columns) {
  RowFormat format{.after_row = "\r\n", .quote = AppendCsvField};
  for (const auto& column : columns) {
    format.before_cell.emplace_back(format.before_cell.empty() ? "" : ",");
    format.head += format.before_cell.back() + format.Quoted(column.name);
  }
  format.head += format.after_row;
  return format;
}

RowFormat JsonFormat(const auto& columns, size_t rows) {
  RowFormat format{.head = rows == 0 ? "[" : "[\n  {",
                   .between_rows = ",\n  {",
                   .after_row = "}",
                   .tail = rows == 0 ? "]\n" : "\n]\n",
                   .absent = "null",
                   .quote = AppendJsonString};
  for (const auto& column : columns) {
    format.before_cell.push_back((format.before_cell.empty() ? "" : ", ") +
                                 format.Quoted(column.name) + ": ");
  }
  return format;
}

// Spells blocks of rows on all cores. `new_reader(first, count)` gives what is called as
// `append_cell(row, column, out)` for that block.
template <typename NewReader>
absl::Status WriteRows(const RowFormat& format, size_t rows, size_t block_rows,
                       const NewReader& new_reader, const TextSink& sink) {
  constexpr size_t kPieceBytes = 256 << 10;
  const auto new_maker = [&] {
    return [&, out = ByteBuffer()](size_t block, const PieceSink<std::string>& give) mutable {
      const size_t first = block * block_rows;
      const size_t end = std::min(first + block_rows, rows);
      const auto append_cell = new_reader(first, end - first);
      for (size_t row = first; row < end; ++row) {
        format.AppendRow(row, [&](size_t c) { append_cell(row, c, out); }, out);
        if (out.size() < kPieceBytes && row + 1 < end) continue;
        FP_RETURN_IF_ERROR(give(std::string(out.view())));
        out.Clear();
      }
      return absl::OkStatus();
    };
  };
  FP_RETURN_IF_ERROR(sink(format.head));
  FP_RETURN_IF_ERROR(
      MakeInOrder<std::string>((rows + block_rows - 1) / block_rows, new_maker, sink));
  return format.tail.empty() ? absl::OkStatus() : sink(format.tail);
}

absl::Status WriteCells(const RowFormat& format, const Table& table, std::span<const size_t> rows,
                        const TextSink& sink) {
  const auto append_cell = [&](size_t row, size_t column, ByteBuffer& out) {
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (std::is_same_v<T, std::monostate>) {
            out.Append(format.absent);
          } else if constexpr (std::is_same_v<T, SpillString>) {
            format.quote(value, out);
          } else if constexpr (std::is_same_v<T, bool>) {
            out.Append(value ? "true" : "false");
          } else if constexpr (std::is_same_v<T, double>) {
            format.AppendReal(value, out);
          } else {
            out.AppendDecimal(value);
          }
        },
        table.rows[rows[row]][column].value());
  };
  return WriteRows(format, rows.size(), 512, [&](size_t, size_t) { return append_cell; }, sink);
}

absl::Status WriteColumns(const RowFormat& format, const ColumnarTable& table,
                          const TextSink& sink) {
  constexpr size_t kBlockRows = 2048;
  struct Block {
    Block() {}  // NOLINT(modernize-use-equals-default): the values are left unset.
    std::array<int64_t, kBlockRows + 8>
        words;  // The excess keeps blocks off each other's cache sets.
    std::array<bool, kBlockRows> is_valid;
  };
  std::vector<std::vector<std::string>> quoted(table.columns.size());  // By column and code.
  ParallelFor(quoted.size(), [&](size_t c) {
    if (table.columns[c].texts == nullptr) return;
    for (const auto& text : table.columns[c].texts->texts())
      quoted[c].push_back(format.Quoted(text));
  });
  const auto new_reader = [&](size_t first, size_t count) {
    std::vector<Block> read(table.columns.size());
    for (size_t c = 0; c < read.size(); ++c) {
      table.columns[c].read(first, std::span(read[c].words).first(count), read[c].is_valid.data());
    }
    return [&, first, blocks = std::move(read)](size_t row, size_t c, ByteBuffer& out) {
      if (!blocks[c].is_valid[row - first]) return void(out.Append(format.absent));
      const int64_t word = blocks[c].words[row - first];
      switch (table.columns[c].type) {
        case ValueType::kNull:
          return void(out.Append(format.absent));
        case ValueType::kFlag:
          return void(out.Append(word != 0 ? "true" : "false"));
        case ValueType::kInteger:
          return void(out.AppendDecimal(word));
        case ValueType::kUnsigned:
          return void(out.AppendDecimal(static_cast<uint64_t>(word)));
        case ValueType::kReal:
          return format.AppendReal(std::bit_cast<double>(word), out);
        case ValueType::kText:
        case ValueType::kCategory:
          return void(out.Append(quoted[c][word]));
      }
    };
  };
  return WriteRows(format, table.rows, kBlockRows, new_reader, sink);
}

}  // namespace

absl::Status WriteCsv(const Table& table, std::span<const size_t> rows, const TextSink& sink) {
  return WriteCells(CsvFormat(table.columns), table, rows, sink);
}

absl::Status WriteJson(const Table& table, std::span<const size_t> rows, const TextSink& sink) {
  return WriteCells(JsonFormat(table.columns, rows.size()), table, rows, sink);
}

absl::Status WriteWholeCsv(const ColumnarTable& table, const TextSink& sink) {
  return WriteColumns(CsvFormat(table.columns), table, sink);
}

absl::Status WriteWholeJson(const ColumnarTable& table, const TextSink& sink) {
  return WriteColumns(JsonFormat(table.columns, table.rows), table, sink);
}

}  // namespace fleetprof
