// Reads one instruction of HLO text, which is what a TPU's events have as their long name.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "import/xla/hlo/replica_groups.h"
#include "import/xla/hlo/shape.h"

namespace fleetprof::hlo {

// The views point into the text.
struct InstructionText {
  struct Operand {
    std::string_view name;
    std::optional<Shape> shape;  // If the text has it.
  };

  std::string_view name;
  Shape shape;
  std::string_view opcode;
  std::vector<Operand> operands;
  std::string_view attributes;  // All that follows the operands.

  // The text from just after "key=" to the end; empty if there is no such attribute.
  std::string_view From(std::string_view key) const;
  uint64_t OperandBytes() const;
};

// "%all-reduce.1 = f32[8]{0} all-reduce(f32[8]{0} %x), replica_groups={{0,1}}"
std::optional<InstructionText> ParseInstructionText(std::string_view text);

}  // namespace fleetprof::hlo
