#include "table/arrow_buffers.h"

#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/parallel.h"

namespace fleetprof::arrow {
namespace {

static_assert(std::endian::native == std::endian::little);

// Rows of a column that stay in a core's cache.
struct RowBlock {
  static constexpr size_t kRows = 8192;
  static size_t CountFor(size_t rows) { return (rows + kRows - 1) / kRows; }

  RowBlock(const TypedColumn& column, size_t rows, size_t index)
      : first(index * kRows), size(std::min(kRows, rows - first)) {
    column.read(first, std::span(words).first(size), is_valid.data());
  }

  const size_t first;
  const size_t size;
  std::array<int64_t, kRows> words;
  std::array<bool, kRows> is_valid;
};

// Writes (count + 7) / 8 bytes, and returns how many bits are set.
size_t PackBits(const bool* flags, size_t count, char* bits) {
  size_t set = 0;
  for (size_t at = 0; at < count; at += 8) {
    uint64_t eight = 0;
    count - at >= 8 ? std::memcpy(&eight, flags + at, 8)
                    : std::memcpy(&eight, flags + at, count - at);
    // Each product gathers the eight bytes in its highest one: as bits, and as their sum.
    bits[at / 8] = static_cast<char>(eight * 0x0102040810204080 >> 56);
    set += eight * 0x0101010101010101 >> 56;
  }
  return set;
}

// `encode(block, out)` appends a block's bytes. Other cores encode while one writes.
template <typename Encode>
LazyBuffer Encoded(const TypedColumn& column, size_t rows, size_t bytes, Encode encode) {
  const auto write = [&column, rows, encode](const TextSink& sink) {
    constexpr size_t kAtOnce = 32;
    std::array<std::array<std::string, kAtOnce>, 2> pieces;
    const size_t blocks = RowBlock::CountFor(rows);
    absl::Status status;
    for (size_t first = 0; first < blocks + kAtOnce && status.ok(); first += kAtOnce) {
      ParallelFor(1 + std::min(kAtOnce, blocks - std::min(first, blocks)), [&](size_t task) {
        if (task > 0) return encode(RowBlock(column, rows, first + task - 1), pieces[0][task - 1]);
        for (std::string& piece : pieces[1]) {
          if (status.ok() && !piece.empty()) status = sink(piece);
          piece.clear();
        }
      });
      pieces[0].swap(pieces[1]);
    }
    return status;
  };
  return {bytes, write};
}

// `convert(word)` gives the value of a row that has one.
template <typename T, typename Convert>
LazyBuffer Numbers(const TypedColumn& column, size_t rows, T for_null, Convert convert) {
  return Encoded(column, rows, rows * sizeof(T), [=](const RowBlock& block, std::string& out) {
    std::array<T, RowBlock::kRows> values;
    const size_t size = block.size;
    if (std::memchr(block.is_valid.data(), false, size) == nullptr) {
      for (size_t i = 0; i < size; ++i) values[i] = static_cast<T>(convert(block.words[i]));
    } else if (std::memchr(block.is_valid.data(), true, size) == nullptr) {
      values.fill(for_null);
    } else {
      for (size_t i = 0; i < size; ++i) {
        values[i] = block.is_valid[i] ? static_cast<T>(convert(block.words[i])) : for_null;
      }
    }
    out.append(reinterpret_cast<const char*>(values.data()), size * sizeof(T));
  });
}

LazyBuffer Flags(const TypedColumn& column, size_t rows) {
  return Encoded(column, rows, (rows + 7) / 8, [](const RowBlock& block, std::string& out) {
    std::array<bool, RowBlock::kRows> flags;
    for (size_t i = 0; i < block.size; ++i) flags[i] = block.is_valid[i] && block.words[i] != 0;
    out.resize((block.size + 7) / 8);
    PackBits(flags.data(), block.size, out.data());
  });
}

template <typename T>
LazyBuffer Held(SpillVector<T> values) {
  const auto held = std::make_shared<const SpillVector<T>>(std::move(values));
  const std::string_view bytes(reinterpret_cast<const char*>(held->data()),
                               held->size() * sizeof(T));
  return {bytes.size(), [held, bytes](const TextSink& sink) { return sink(bytes); }};
}

// An array with its first buffer, which has a bit for each row that has a value.
Array WithValidity(const TypedColumn& column, size_t rows) {
  Array array{{static_cast<int64_t>(rows), 0}, {LazyBuffer()}};
  if (!column.may_have_nulls) return array;
  SpillVector<char> bits((rows + 7) / 8);
  std::atomic<size_t> valid = 0;
  ParallelFor(RowBlock::CountFor(rows), [&](size_t index) {
    const RowBlock block(column, rows, index);
    valid += PackBits(block.is_valid.data(), block.size, &bits[block.first / 8]);
  });
  array.node.null_count = static_cast<int64_t>(rows - valid);
  if (valid < rows) array.buffers[0] = Held(std::move(bits));
  return array;
}

// Adds the buffers that spell each row's text out: where each ends, and the characters.
void AddTexts(const TypedColumn& column, size_t rows, Field& field, Array& array) {
  const auto text_at = [&column](const RowBlock& block, size_t i) -> std::string_view {
    return block.is_valid[i] ? column.texts->texts()[block.words[i]] : std::string_view();
  };
  SpillVector<int64_t> offsets(rows + 1);
  ParallelFor(RowBlock::CountFor(rows), [&](size_t index) {
    const RowBlock block(column, rows, index);
    for (size_t i = 0; i < block.size; ++i) {
      offsets[block.first + i + 1] = std::ssize(text_at(block, i));
    }
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const int64_t bytes = offsets.back();
  field.has_long_offsets = bytes > INT32_MAX;
  array.buffers.push_back(field.has_long_offsets
                              ? Held(std::move(offsets))
                              : Held(SpillVector<int32_t>(offsets.begin(), offsets.end())));
  array.buffers.push_back(
      Encoded(column, rows, bytes, [text_at](const RowBlock& block, std::string& out) {
        for (size_t i = 0; i < block.size; ++i) out += text_at(block, i);
      }));
}

void AddCategory(const TypedColumn& column, size_t rows, ColumnLayout& layout) {
  const SpillDeque<SpillString>& texts = column.texts->texts();
  std::vector<int32_t> sorted(texts.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, [&](int32_t code) -> std::string_view { return texts[code]; });
  std::vector<int32_t> places(texts.size());
  for (int32_t place = 0; place < std::ssize(sorted); ++place) places[sorted[place]] = place;

  const auto read_sorted = [sorted](size_t first, std::span<int64_t> words, bool* is_valid) {
    std::copy_n(&sorted[first], words.size(), words.begin());
    std::fill_n(is_valid, words.size(), true);
  };
  layout.distinct = std::make_unique<const TypedColumn>(
      TypedColumn{"", ValueType::kText, read_sorted, false, column.texts});
  layout.dictionary = WithValidity(*layout.distinct, texts.size());
  AddTexts(*layout.distinct, texts.size(), layout.field, layout.dictionary);

  const auto add_codes = [&]<typename Code>(Code for_null) {
    layout.field.code_bytes = sizeof(Code);
    layout.values.buffers.push_back(
        Numbers(column, rows, for_null, [places](int64_t code) { return places[code]; }));
  };
  // These are pandas' own bounds, so it need not convert the codes.
  if (texts.size() < INT8_MAX) return add_codes(int8_t{0});
  texts.size() < INT16_MAX ? add_codes(int16_t{0}) : add_codes(int32_t{0});
}

}  // namespace

ColumnLayout LayOut(const TypedColumn& column, size_t rows) {
  ColumnLayout layout{{column.name, column.type}, WithValidity(column, rows)};
  std::vector<LazyBuffer>& buffers = layout.values.buffers;
  switch (column.type) {
    case ValueType::kNull:
      buffers.clear();
      break;
    case ValueType::kFlag:
      buffers.push_back(Flags(column, rows));
      break;
    case ValueType::kInteger:
    case ValueType::kUnsigned:
      buffers.push_back(Numbers(column, rows, int64_t{0}, std::identity()));
      break;
    case ValueType::kReal:
      buffers.push_back(
          Numbers(column, rows, std::bit_cast<int64_t>(double{NAN}), std::identity()));
      break;
    case ValueType::kText:
      AddTexts(column, rows, layout.field, layout.values);
      break;
    case ValueType::kCategory:
      AddCategory(column, rows, layout);
      break;
  }
  return layout;
}

}  // namespace fleetprof::arrow
