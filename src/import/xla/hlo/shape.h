// The type of an instruction's result: an array with a layout, or a tuple of shapes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/xla/hlo/message.h"

namespace fleetprof::hlo {

struct Layout {
  Ints minor_to_major;
  std::vector<Ints> tiles;
  int64_t tail_alignment = 0;
  int64_t element_bits = 0;  // 0 unless the elements are packed.
  int64_t memory_space = 0;
};

// Counts and sizes stop at kMaxSize, so that no shape makes them overflow.
struct Shape {
  static constexpr uint64_t kMaxSize = uint64_t{1} << 62;
  static constexpr int kMaxNesting = 64;  // Tuples around an array.
  static constexpr size_t kMaxRank = 256;

  std::string_view type = "invalid";  // "f32", "tuple", "token". The text is static.
  Ints dimensions;                    // Negative for one with no bound, which counts as 0.
  Ints is_dynamic;                    // Beside `dimensions`, or shorter.
  std::optional<Layout> layout;
  std::vector<Shape> tuple;

  bool is_tuple() const { return type == "tuple"; }
  // The width of its type: 4 for s4, 8 for pred, 0 for a tuple or token.
  int ElementBits() const;
  // Both add up the arrays of a tuple, and leave out the padding of tiles.
  uint64_t ElementCount() const;
  uint64_t ByteSize() const;

  // As XLA prints it: f32[8,128]{1,0:T(8,128)}.
  std::string ToString() const;
  std::string ToStringWithoutLayout() const;
};

// From a ShapeProto. Nothing if it is damaged or passes kMaxNesting or kMaxRank.
std::optional<Shape> ReadShape(Message proto);

// Takes a shape from the front of HLO text. Nothing, with `text` as it was, if none is there.
std::optional<Shape> ConsumeShape(std::string_view& text);

// What XLA puts before the element of a long list of shapes or operands.
std::string ListSeparator(size_t index);

}  // namespace fleetprof::hlo
