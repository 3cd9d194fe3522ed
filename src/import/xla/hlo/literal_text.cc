#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "import/xla/hlo/printer.h"

namespace fleetprof::hlo {
namespace {

using Texts = std::vector<std::string>;

// Few digits if they give the number back, or else enough for any.
template <typename Float>
std::string FloatText(Float value) {
  using Limits = std::numeric_limits<Float>;
  const std::string text = fmt::format("{:.{}g}", value, Limits::digits10);
  Float parsed = 0;
  std::from_chars(text.data(), text.data() + text.size(), parsed);
  return parsed == value ? text : fmt::format("{:.{}g}", value, Limits::max_digits10);
}

std::string Bfloat16Text(uint16_t bits) {
  return fmt::format("{:.4g}", std::bit_cast<float>(uint32_t{bits} << 16));
}

std::string HalfText(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return fmt::format("{:.5g}", bits >> 15 ? -size : size);
}

template <typename T>
std::string IntegerText(T value) {
  return std::to_string(value);
}

std::string FlagText(bool flag) { return flag ? "true" : "false"; }

template <typename T, std::string (*Spell)(T)>
Texts Fixed(Message literal, uint32_t field) {
  Texts texts;
  for (std::string_view rest = literal.Text(field); rest.size() >= sizeof(T);) {
    T value;
    std::memcpy(&value, rest.data(), sizeof(T));
    rest.remove_prefix(sizeof(T));
    texts.push_back(Spell(value));
  }
  return texts;
}

template <typename T, std::string (*Spell)(T)>
Texts Varints(Message literal, uint32_t field) {
  Texts texts;
  for (const int64_t value : literal.List(field)) texts.push_back(Spell(static_cast<T>(value)));
  return texts;
}

template <typename Float>
Texts Complex(Message literal, uint32_t field) {
  const Texts parts = Fixed<Float, FloatText>(literal, field);
  Texts texts;
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    texts.push_back(fmt::format("({}, {})", parts[i], parts[i + 1]));
  }
  return texts;
}

Texts ElementTexts(std::string_view type, Message literal) {
  struct Storage {
    std::string_view type;
    uint32_t field;
    Texts (*read)(Message, uint32_t);
  };
  static constexpr Storage kStorage[] = {{"pred", 2, Varints<bool, FlagText>},
                                         {"s8", 15, Fixed<int8_t, IntegerText>},
                                         {"u8", 3, Fixed<uint8_t, IntegerText>},
                                         {"s16", 17, Fixed<int16_t, IntegerText>},
                                         {"u16", 16, Fixed<uint16_t, IntegerText>},
                                         {"s32", 4, Varints<int32_t, IntegerText>},
                                         {"u32", 6, Varints<uint32_t, IntegerText>},
                                         {"s64", 5, Varints<int64_t, IntegerText>},
                                         {"u64", 7, Varints<uint64_t, IntegerText>},
                                         {"f16", 11, Fixed<uint16_t, HalfText>},
                                         {"bf16", 13, Fixed<uint16_t, Bfloat16Text>},
                                         {"f32", 8, Fixed<float, FloatText>},
                                         {"f64", 9, Fixed<double, FloatText>},
                                         {"c64", 12, Complex<float>},
                                         {"c128", 18, Complex<double>}};
  const Storage* storage = std::ranges::find(kStorage, type, &Storage::type);
  return storage == std::end(kStorage) ? Texts() : storage->read(literal, storage->field);
}

}  // namespace

std::string LiteralText(const Shape& shape, Message literal) {
  const Texts elements = ElementTexts(shape.type, literal);
  const size_t rank = shape.dimensions.size();
  if (elements.empty() || elements.size() != shape.ElementCount() || rank > 2) return "{...}";
  if (rank == 0) return elements[0];
  if (rank == 1) return fmt::format("{{{}}}", fmt::join(elements, ", "));

  const bool by_column = literal.Child(1).Child(5).List(1) == Ints{0, 1};
  const int64_t height = shape.dimensions[0];
  const int64_t width = shape.dimensions[1];
  Texts rows;
  for (int64_t r = 0; r < height; ++r) {
    Texts row;
    for (int64_t c = 0; c < width; ++c) {
      row.push_back(elements[by_column ? c * height + r : r * width + c]);
    }
    rows.push_back(fmt::format("{{ {} }}", fmt::join(row, ", ")));
  }
  return fmt::format("{{ {} }}", fmt::join(rows, ", "));
}

}  // namespace fleetprof::hlo
