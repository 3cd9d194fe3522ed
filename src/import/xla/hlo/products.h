#pragma once

#include <optional>
#include "import/xla/hlo/module.h"

namespace fleetprof::hlo {

// A matrix product, as the matrix unit sees it.
struct MatrixProduct {
  const Shape* left;
  const Shape* right;
  // The length that is summed over, and the right operand's other length. 0 where they are not
  // known, as for a convolution with a window.
  int64_t depth = 0;
  int64_t width = 0;
};

// The product that an instruction is, or the first that it fuses. It points into the module.
std::optional<MatrixProduct> ProductOf(const Module& module, const Instruction& instruction);

// The instructions that a fusion holds; of any other, itself.
std::span<const Instruction> BodyOf(const Module& module, const Instruction& instruction);

}  // namespace fleetprof::hlo
