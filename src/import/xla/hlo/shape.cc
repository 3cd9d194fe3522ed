#include "import/xla/hlo/shape.h"

#include <fmt/format.h>

#include <algorithm>

#include "import/xla/hlo/scanner.h"

namespace fleetprof::hlo {
namespace {

// The dimension of a tile that is merged into the next.
constexpr int64_t kCombined = INT64_MIN;

struct ElementType {
  std::string_view name;
  int bits;
};

// Indexed by xla.PrimitiveType.
constexpr ElementType kTypes[] = {
    {"invalid", 0},    {"pred", 8},    {"s8", 8},       {"s16", 16},          {"s32", 32},
    {"s64", 64},       {"u8", 8},      {"u16", 16},     {"u32", 32},          {"u64", 64},
    {"f16", 16},       {"f32", 32},    {"f64", 64},     {"tuple", 0},         {"opaque", 0},
    {"c64", 64},       {"bf16", 16},   {"token", 0},    {"c128", 128},        {"f8e5m2", 8},
    {"f8e4m3fn", 8},   {"s4", 4},      {"u4", 4},       {"f8e4m3b11fnuz", 8}, {"f8e5m2fnuz", 8},
    {"f8e4m3fnuz", 8}, {"s2", 2},      {"u2", 2},       {"f8e4m3", 8},        {"f8e3m4", 8},
    {"s1", 1},         {"u1", 1},      {"f4e2m1fn", 4}, {"f8e8m0fnu", 8},     {"buffer", 0},
    {"f6e3m2fn", 6},   {"f6e2m3fn", 6}};

const ElementType* FindType(std::string_view name) {
  const ElementType* found = std::ranges::find(kTypes, name, &ElementType::name);
  return found == std::end(kTypes) ? nullptr : found;
}

uint64_t CappedProduct(uint64_t a, uint64_t b) {
  return b != 0 && a > Shape::kMaxSize / b ? Shape::kMaxSize : a * b;
}

uint64_t SumOver(const std::vector<Shape>& shapes, uint64_t (Shape::*size)() const) {
  uint64_t sum = 0;
  for (const Shape& shape : shapes) sum = std::min(sum + (shape.*size)(), Shape::kMaxSize);
  return sum;
}

std::string LayoutText(const Layout& layout) {
  std::string details = layout.tiles.empty() ? "" : "T";
  for (const Ints& tile : layout.tiles) {
    std::vector<std::string> sizes;
    for (const int64_t size : tile) sizes.push_back(size == kCombined ? "*" : std::to_string(size));
    details += fmt::format("({})", fmt::join(sizes, ","));
  }
  if (layout.tail_alignment > 1) details += fmt::format("L({})", layout.tail_alignment);
  if (layout.element_bits != 0) details += fmt::format("E({})", layout.element_bits);
  if (layout.memory_space != 0) details += fmt::format("S({})", layout.memory_space);
  if (details.empty() && layout.minor_to_major.empty()) return "";
  return fmt::format("{{{}{}{}}}", fmt::join(layout.minor_to_major, ","),
                     details.empty() ? "" : ":", details);
}

void Print(const Shape& shape, bool with_layout, std::string& text) {
  if (shape.is_tuple() || !shape.tuple.empty()) {
    text += shape.is_tuple() ? "(" : "b(";
    for (size_t i = 0; i < shape.tuple.size(); ++i) {
      text += ListSeparator(i);
      Print(shape.tuple[i], with_layout, text);
    }
    text += ')';
    return;
  }
  text.append(shape.type) += '[';
  for (size_t i = 0; i < shape.dimensions.size(); ++i) {
    const int64_t size = shape.dimensions[i];
    if (i > 0) text += ',';
    if (size >= 0 && i < shape.is_dynamic.size() && shape.is_dynamic[i] != 0) text += "<=";
    text += size < 0 ? "?" : std::to_string(size);
  }
  text += ']';
  if (with_layout && shape.layout) text += LayoutText(*shape.layout);
}

Layout ReadLayout(Message proto) {
  Layout layout{.minor_to_major = proto.List(1),
                .tail_alignment = proto.Int(16),
                .element_bits = proto.Int(7),
                .memory_space = proto.Int(8)};
  for (const Message tile : proto.Children(6)) layout.tiles.push_back(tile.List(1));
  return layout;
}

bool Read(Message proto, int depth, Shape& shape) {
  bool sound = depth <= Shape::kMaxNesting;
  const bool whole = proto.ForEach([&](const Field& field) {
    const auto type = static_cast<uint64_t>(field.varint.value_or(0));
    if (field.number == 2) shape.type = kTypes[type < std::size(kTypes) ? type : 0].name;
    if (field.number == 3) sound = sound && field.AppendTo(shape.dimensions);
    if (field.number == 4) {
      sound = sound && Read(Message(field.bytes), depth + 1, shape.tuple.emplace_back());
    }
    if (field.number == 5) shape.layout = ReadLayout(Message(field.bytes));
    if (field.number == 6) sound = sound && field.AppendTo(shape.is_dynamic);
  });
  return whole && sound && shape.dimensions.size() <= Shape::kMaxRank;
}

// From after the opening brace.
bool ParseLayout(Scanner& text, Layout& layout) {
  layout.minor_to_major = text.List();
  text.Take(":");
  std::string_view key;
  while (!text.Take("}")) {
    // The tiles after the first have no letter of their own.
    if (const std::string_view letters = text.Until("(}"); !letters.empty()) key = letters;
    if (!text.Take("(")) return false;
    Ints values;
    do {
      values.push_back(text.Int().value_or(kCombined));
      text.Until(",)");
    } while (text.Take(","));
    if (!text.Take(")")) return false;
    if (key == "L") layout.tail_alignment = values[0];
    if (key == "E") layout.element_bits = values[0];
    if (key == "S") layout.memory_space = values[0];
    if (key == "T") layout.tiles.push_back(std::move(values));
  }
  return true;
}

bool ParseArray(Scanner& text, Shape& shape) {
  const ElementType* type = FindType(text.Until("[,)"));
  if (type == nullptr || !text.Take("[")) return false;
  shape.type = type->name;
  while (!text.Take("]")) {
    shape.is_dynamic.push_back(text.Take("<="));
    const std::optional<int64_t> size = text.Take("?") ? -1 : text.Int();
    if (!size || shape.dimensions.size() == Shape::kMaxRank) return false;
    shape.dimensions.push_back(*size);
    text.Comma();
  }
  return !text.Take("{") || ParseLayout(text, shape.layout.emplace());
}

bool Parse(Scanner& text, int depth, Shape& shape) {
  if (!text.Take("(")) return ParseArray(text, shape);
  shape.type = "tuple";
  while (!text.Take(")")) {
    if (depth >= Shape::kMaxNesting || !Parse(text, depth + 1, shape.tuple.emplace_back()))
      return false;
    text.Comma();
  }
  return true;
}

}  // namespace

int Shape::ElementBits() const {
  const ElementType* found = FindType(type);
  return found == nullptr ? 0 : found->bits;
}

uint64_t Shape::ElementCount() const {
  if (ElementBits() == 0) return SumOver(tuple, &Shape::ElementCount);
  uint64_t count = 1;
  for (const int64_t size : dimensions) count = CappedProduct(count, std::max<int64_t>(size, 0));
  return count;
}

uint64_t Shape::ByteSize() const {
  const int bits = ElementBits();
  if (bits == 0) return SumOver(tuple, &Shape::ByteSize);
  const bool packed = layout && layout->element_bits > 0 && layout->element_bits < 8;
  if (packed) return (CappedProduct(ElementCount(), layout->element_bits) + 7) / 8;
  return CappedProduct(ElementCount(), (bits + 7) / 8);
}

std::string Shape::ToString() const {
  std::string text;
  Print(*this, true, text);
  return text;
}

std::string Shape::ToStringWithoutLayout() const {
  std::string text;
  Print(*this, false, text);
  return text;
}

std::optional<Shape> ReadShape(Message proto) {
  Shape shape;
  return Read(proto, 0, shape) ? std::optional(std::move(shape)) : std::nullopt;
}

std::optional<Shape> ConsumeShape(std::string_view& text) {
  Scanner scanner(text);
  Shape shape;
  if (!Parse(scanner, 0, shape)) return std::nullopt;
  text = scanner.rest();
  return shape;
}

std::string ListSeparator(size_t index) {
  if (index == 0) return "";
  return index % 5 == 0 ? fmt::format(", /*index={}*/", index) : ", ";
}

}  // namespace fleetprof::hlo
