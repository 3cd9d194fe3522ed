// Counts what one execution of an instruction computes and moves, from its shapes.
#pragma once

#include <map>
#include <optional>

#include "import/xla/hlo/module.h"

namespace fleetprof::hlo {

// A figure has no value where the HLO does not tell it, as for a loop or an unknown library call.
struct Cost {
  // A multiply-add is 2. Any other arithmetic, even a tanh, is 1 an element.
  std::optional<double> flops;
  // With matrix products of 8-bit inputs at a half, and those of 4-bit inputs at a quarter.
  std::optional<double> normalized_flops;
  // What it must read and write, each once. A library's scratch space is left out.
  std::optional<double> bytes;
  bool multiplies_matrices = false;
};

bool IsElementwise(std::string_view opcode);

// It remembers what it has counted, so one thread may use it at a time. The module must outlive it.
class CostModel {
 public:
  explicit CostModel(const Module& module) : module_(module) {}

  Cost Of(const Instruction& instruction);

 private:
  // These leave `bytes` unset.
  Cost Arithmetic(const Instruction& instruction);
  Cost Applying(const Instruction& instruction, double times);
  Cost OfComputation(uint32_t computation);

  const Module& module_;
  std::map<uint32_t, Cost> computations_;
  // A few bytes can describe a window of millions of taps. This many take under a second.
  int64_t steps_left_ = 1 << 26;
};

}  // namespace fleetprof::hlo
