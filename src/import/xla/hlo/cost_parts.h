// The parts of the cost model that need no memory of other instructions.
#pragma once

#include <optional>

#include "import/xla/hlo/module.h"

namespace fleetprof::hlo {

// An empty shape if there is no such operand.
const Shape& OperandShape(const Module& module, const Instruction& instruction, size_t index);

// The shape itself, or a tuple's first element.
const Shape& FirstArray(const Shape& shape);

// A dot, a convolution, or a call of a library that does one.
bool IsMatrixOp(const Instruction& instruction);

// Nothing if its attributes do not fit its shapes, or counting a convolution's taps would take
// more than `steps_left`, which it lowers.
std::optional<double> MatrixFlops(const Module& module, const Instruction& instruction,
                                  int64_t& steps_left);

double BytesAccessed(const Module& module, const Instruction& instruction);

}  // namespace fleetprof::hlo
