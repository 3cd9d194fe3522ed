#include "table/columnar.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "base/ascii.h"
#include "base/parallel.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// Calls `use` with the number in `word`, as the C++ type that it was added with.
template <typename Use>
auto WithNumber(ValueType type, int64_t word, const Use& use) {
  if (type == ValueType::kReal) return use(std::bit_cast<double>(word));
  return type == ValueType::kUnsigned ? use(static_cast<uint64_t>(word)) : use(word);
}

template <typename Number>
bool CanBe(ValueType type, Number number) {
  const auto exact = static_cast<long double>(number);
  if (type == ValueType::kFlag) return exact == 0 || exact == 1;
  if constexpr (std::is_floating_point_v<Number>) {
    if (number != std::trunc(number)) return false;
  }
  return type == ValueType::kInteger ? exact >= -0x1p63L && exact < 0x1p63L
                                     : exact >= 0 && exact < 0x1p64L;
}

void AddCell(const Cell& cell, ColumnBuilder& column) {
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          column.AddNull();
        } else if constexpr (std::is_same_v<T, SpillString>) {
          column.AddText(value);
        } else if constexpr (std::is_same_v<T, double>) {
          std::isfinite(value) ? column.AddReal(value) : column.AddNull();
        } else if constexpr (std::is_same_v<T, uint64_t>) {
          column.AddUnsigned(value);
        } else {
          column.AddInteger(value);
        }
      },
      cell.value());
}

}  // namespace

ValueType TypeOf(const TableColumn& column) {
  switch (column.unit) {
    case Unit::kText:
    case Unit::kLongText:
      return ValueType::kText;
    case Unit::kFlag:
      return ValueType::kFlag;
    case Unit::kNumber:
    case Unit::kCount:
    case Unit::kBytes:
      return ValueType::kInteger;
    default:
      return ValueType::kReal;
  }
}

int64_t TextCodes::CodeOf(std::string_view text) {
  if (const auto found = codes_.find(text); found != codes_.end()) return found->second;
  if (!IsPlainAscii(text)) {
    if (const std::string valid = ToValidUtf8(text); valid != text) return CodeOf(valid);
  }
  const int64_t code = std::ssize(texts_);
  codes_.emplace(texts_.emplace_back(text), code);
  return code;
}

ColumnBuilder::ColumnBuilder(std::string name, ValueType declared)
    : name_(std::move(name)), declared_(declared) {}

void ColumnBuilder::Add(ValueType type, int64_t word) {
  seen_ |= 1U << static_cast<int>(type);
  types_.push_back(type);
  words_.push_back(word);
}

void ColumnBuilder::AddUnsigned(uint64_t number) {
  Add(number > INT64_MAX ? ValueType::kUnsigned : ValueType::kInteger,
      static_cast<int64_t>(number));
}

void ColumnBuilder::AddReal(double number) {
  Add(ValueType::kReal, std::bit_cast<int64_t>(number));
}

void ColumnBuilder::AddText(std::string_view text) { Add(ValueType::kText, texts_->CodeOf(text)); }

bool ColumnBuilder::Holds(ValueType type) const {
  if (type == ValueType::kText || type == ValueType::kCategory) return true;
  if (Has(ValueType::kText)) return false;
  if (type == ValueType::kReal) return true;
  // Reals that happen to be whole stay real, unless the column is declared to count.
  if (Has(ValueType::kReal) && type != declared_) return false;
  for (size_t row = 0; row < words_.size(); ++row) {
    if (types_[row] == ValueType::kNull || types_[row] == type) continue;
    const auto fits = [type](auto number) { return CanBe(type, number); };
    if (type == ValueType::kNull || !WithNumber(types_[row], words_[row], fits)) return false;
  }
  return true;
}

void ColumnBuilder::ConvertTo(ValueType type) {
  const auto convert = [&](auto number) -> int64_t {
    if (type == ValueType::kText) return texts_->CodeOf(fmt::to_string(number));
    if (type == ValueType::kReal) return std::bit_cast<int64_t>(static_cast<double>(number));
    return static_cast<int64_t>(number);
  };
  auto word = words_.begin();
  for (const ValueType own : types_) {
    if (own != ValueType::kNull && own != type) *word = WithNumber(own, *word, convert);
    ++word;
  }
}

TypedColumn ColumnBuilder::Finish() && {
  const ValueType choices[] = {declared_, ValueType::kInteger, ValueType::kUnsigned,
                               ValueType::kReal, ValueType::kText};
  const ValueType type =
      *std::ranges::find_if(choices, [&](ValueType each) { return Holds(each); });
  ConvertTo(type == ValueType::kCategory ? ValueType::kText : type);
  const auto built = std::make_shared<const ColumnBuilder>(std::move(*this));
  const auto read = [built](size_t first, std::span<int64_t> words, bool* is_valid) {
    const auto offset = static_cast<ptrdiff_t>(first);
    std::copy_n(built->words_.begin() + offset, words.size(), words.begin());
    std::transform(built->types_.begin() + offset,
                   built->types_.begin() + offset + std::ssize(words), is_valid,
                   [](ValueType each) { return each != ValueType::kNull; });
  };
  return {built->name_, type, read, built->Has(ValueType::kNull), built->texts_};
}

ColumnarTable ToColumnar(const Table& table) {
  ColumnarTable result{table.rows.size(), std::vector<TypedColumn>(table.columns.size())};
  ParallelFor(table.columns.size(), [&](size_t c) {
    ColumnBuilder column(table.columns[c].name, TypeOf(table.columns[c]));
    for (const Cells& row : table.rows) AddCell(row[c], column);
    result.columns[c] = std::move(column).Finish();
  });
  return result;
}

}  // namespace fleetprof
