#include "import/xla/hlo/cost.h"

#include <algorithm>
#include <cmath>

#include "import/xla/hlo/cost_parts.h"

namespace fleetprof::hlo {
namespace {

// Both lists have a space on each side of every opcode.
constexpr std::string_view kElementwise =
    " abs acos acosh add and asin asinh atan2 atanh cbrt ceil clamp compare complex convert cosh"
    " cosine count-leading-zeros divide erf exponential exponential-minus-one floor imag is-finite"
    " log log-plus-one logistic maximum minimum multiply negate not or popcnt power real"
    " reduce-precision remainder rng round-nearest-afz round-nearest-even rsqrt select shift-left"
    " shift-right-arithmetic shift-right-logical sign sine sinh sqrt stochastic-convert subtract"
    " tan tanh xor ";
constexpr std::string_view kOnlyMoving =
    " add-dependency after-all all-gather all-gather-start all-to-all bitcast bitcast-convert"
    " broadcast collective-broadcast collective-permute collective-permute-start concatenate"
    " constant copy copy-start domain dynamic-reshape dynamic-slice dynamic-update-slice gather"
    " get-dimension-size get-tuple-element infeed iota opt-barrier outfeed pad parameter"
    " partition-id ragged-all-to-all recv replica-id reshape reverse send set-dimension-size slice"
    " transpose tuple ";

bool IsIn(std::string_view list, std::string_view opcode) {
  return list.find(" " + std::string(opcode) + " ") != std::string_view::npos;
}

double Elements(const Shape& shape) {
  return static_cast<double>(FirstArray(shape).ElementCount());
}

Cost Plain(double flops) { return {flops, flops}; }

Cost Times(Cost cost, double times) {
  if (!cost.flops || !std::isfinite(*cost.flops * times)) return {};
  return {*cost.flops * times, *cost.normalized_flops * times, {}, cost.multiplies_matrices};
}

Cost Sum(const Cost& a, const Cost& b) {
  Cost sum{.multiplies_matrices = a.multiplies_matrices || b.multiplies_matrices};
  if (a.flops && b.flops && std::isfinite(*a.flops + *b.flops)) {
    sum.flops = *a.flops + *b.flops;
    sum.normalized_flops = *a.normalized_flops + *b.normalized_flops;
  }
  return sum;
}

Cost MatrixCost(const Module& module, const Instruction& instruction, int64_t& steps_left) {
  const std::optional<double> flops = MatrixFlops(module, instruction, steps_left);
  if (!flops || !std::isfinite(*flops)) return {.multiplies_matrices = true};
  const int bits = std::max(OperandShape(module, instruction, 0).ElementBits(),
                            OperandShape(module, instruction, 1).ElementBits());
  return {flops, *flops * std::clamp(bits, 4, 16) / 16, {}, true};
}

double Product(const Ints& numbers) {
  double product = 1;
  for (const int64_t each : numbers) product *= static_cast<double>(std::max<int64_t>(each, 0));
  return product;
}

// The steps that fold one window into one value.
double FoldsOfWindow(const Instruction& instruction) {
  Ints sizes;
  for (const WindowDimension& each : instruction.attributes.window()) sizes.push_back(each.size);
  return std::max(Product(sizes) - 1, 0.0);
}

double Log2(double number) { return std::ceil(std::log2(std::max(number, 1.0))); }

double SortedLength(const Instruction& sort) {
  const Ints& lengths = FirstArray(*sort.shape).dimensions;
  const Ints sorted = sort.attributes.dimensions();
  const bool fits = !sorted.empty() && static_cast<uint64_t>(sorted[0]) < lengths.size();
  return fits ? static_cast<double>(lengths[sorted[0]]) : Elements(*sort.shape);
}

}  // namespace

bool IsElementwise(std::string_view opcode) { return IsIn(kElementwise, opcode); }

Cost CostModel::Of(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (IsIn(" while call conditional ", opcode)) return {};
  // The half that starts has the whole cost.
  if (opcode.ends_with("-done") || opcode == "async-update") return {0, 0, 0};
  if (opcode == "async-start" && !instruction.called.empty()) {
    return Of(module_.instructions()[module_.computations()[instruction.called[0]].root]);
  }
  Cost cost = Arithmetic(instruction);
  cost.bytes = BytesAccessed(module_, instruction);
  return cost;
}

Cost CostModel::Arithmetic(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  const double elements = Elements(*instruction.shape);
  const auto operand = [&](size_t i) { return Elements(OperandShape(module_, instruction, i)); };
  if (IsIn(kOnlyMoving, opcode)) return Plain(0);
  if (IsElementwise(opcode)) return Plain(elements);
  if (IsMatrixOp(instruction)) return MatrixCost(module_, instruction, steps_left_);
  if (opcode == "fusion" || opcode == "call") return Applying(instruction, 1);
  if (opcode == "map") return Applying(instruction, elements);
  if (opcode == "reduce") return Applying(instruction, std::max(operand(0) - elements, 0.0));
  if (opcode == "reduce-window")
    return Applying(instruction, elements * FoldsOfWindow(instruction));
  if (opcode == "scatter") return Applying(instruction, operand(instruction.operands.size() - 1));
  if (IsIn(" all-reduce all-reduce-start reduce-scatter ", opcode)) {
    double reduced = 0;
    for (size_t i = 0; i < instruction.operands.size(); ++i) reduced += operand(i);
    return Plain(reduced);
  }
  if (opcode == "select-and-scatter" && instruction.called.size() == 2) {
    const Cost select = Times(OfComputation(instruction.called[0]), FoldsOfWindow(instruction));
    return Times(Sum(select, OfComputation(instruction.called[1])), operand(1));
  }
  if (opcode == "sort") return Plain(elements * Log2(SortedLength(instruction)));
  if (opcode == "fft") {
    const double length = Product(instruction.attributes.fft_length());
    return Times(Plain(5 * Log2(length)), std::min(elements, operand(0)));
  }
  return {};
}

Cost CostModel::Applying(const Instruction& instruction, double times) {
  return instruction.called.empty() ? Cost() : Times(OfComputation(instruction.called[0]), times);
}

Cost CostModel::OfComputation(uint32_t computation) {
  if (const auto known = computations_.find(computation); known != computations_.end()) {
    return known->second;
  }
  Cost sum = Plain(0);
  for (const Instruction& each : module_.InstructionsOf(module_.computations()[computation])) {
    sum = Sum(sum, Arithmetic(each));
  }
  return computations_[computation] = sum;
}

}  // namespace fleetprof::hlo
