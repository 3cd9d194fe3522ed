// A result as columns that each hold one type, which is what a data frame needs.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <span>

#include "table/table.h"

namespace fleetprof {

enum class ValueType : uint8_t {
  kNull,  // Nothing tells the type: no value, and no declaration.
  kFlag,
  kInteger,
  kUnsigned,
  kReal,
  kText,
  kCategory,  // Text that many rows share, and that a frame should keep as codes.
};

// The type of a declared column.
ValueType TypeOf(const TableColumn& column);

// Numbers distinct texts from 0, in the order in which they come. It keeps each as valid UTF-8.
class TextCodes {
 public:
  int64_t CodeOf(std::string_view text);
  const SpillDeque<SpillString>& texts() const { return texts_; }

 private:
  SpillDeque<SpillString> texts_;
  absl::flat_hash_map<std::string_view, int64_t, absl::Hash<std::string_view>, std::equal_to<>,
                      SpillAllocator<std::pair<const std::string_view, int64_t>>>
      codes_;
};

// Values are read a block at a time, so a column need not exist in memory.
struct TypedColumn {
  // Gives the rows from `first` on. A word holds an integer, the bits of a double, or a code in
  // `texts`; it may be left unset where `is_valid` is false. Several threads call it at once.
  using Reader = std::function<void(size_t first, std::span<int64_t> words, bool* is_valid)>;

  std::string name;
  ValueType type;
  Reader read;
  bool may_have_nulls = true;
  std::shared_ptr<const TextCodes> texts;  // Of kText and kCategory.
};

struct ColumnarTable {
  size_t rows = 0;
  std::vector<TypedColumn> columns;
};

// Gathers values of any type, as SQL gives them.
class ColumnBuilder {
 public:
  ColumnBuilder(std::string name, ValueType declared);

  void AddNull() { Add(ValueType::kNull, 0); }
  void AddInteger(int64_t number) { Add(ValueType::kInteger, number); }
  void AddUnsigned(uint64_t number);
  void AddReal(double number);
  void AddText(std::string_view text);

  // The column has its declared type if that holds every value. Otherwise it has the first that
  // does, of integer, unsigned, real and text.
  TypedColumn Finish() &&;

 private:
  void Add(ValueType type, int64_t word);
  bool Has(ValueType type) const { return (seen_ >> static_cast<int>(type) & 1) != 0; }
  bool Holds(ValueType type) const;
  void ConvertTo(ValueType type);

  std::string name_;
  ValueType declared_;
  unsigned seen_ = 0;  // A bit for each type in `types_`.
  SpillDeque<ValueType> types_;
  SpillDeque<int64_t> words_;
  std::shared_ptr<TextCodes> texts_ = std::make_shared<TextCodes>();
};

ColumnarTable ToColumnar(const Table& table);

}  // namespace fleetprof
