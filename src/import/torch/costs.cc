#include <algorithm>
#include <cmath>
#include <span>
#include "base/number.h"
#include "base/text.h"
#include "import/torch/shapes.h"

namespace fleetprof::torch {
namespace {

using Inputs = std::span<const Input>;

// What the op computes, and the elements that it writes.
struct Arithmetic {
  double flops;
  double results;
};

// [..., M, K] by [..., K, N].
std::optional<Arithmetic> Product(Inputs operands, int) {
  if (operands.size() < 2) return std::nullopt;
  const std::vector<double>& left = operands[0].dimensions;
  const std::vector<double>& right = operands[1].dimensions;
  if (left.size() < 2 || left.size() != right.size() || left.back() != right.end()[-2])
    return std::nullopt;
  const double terms = operands[0].Elements() * right.back();
  return Arithmetic{2 * terms, terms / std::max(left.back(), 1.0)};
}

std::optional<Arithmetic> ProductAfterAddend(Inputs inputs, int) {
  return Product(inputs.subspan(1), 0);
}

// The value for that axis, in a list such as "[2, 2]" that may give one for all.
std::optional<double> OnAxis(const Input& list, size_t axis) {
  const std::vector<std::string_view> values = Split(list.scalar, "[], ");
  if (values.empty()) return std::nullopt;
  return NumberIn<int64_t>(values[std::min(axis, values.size() - 1)]);
}

// Each weight meets each place of the output; if transposed, of the input.
double ConvolutionFlops(const Input& places, const Input& weight) {
  return 2 * places.Elements() / std::max(places.dimensions[1], 1.0) * weight.Elements();
}

std::optional<Arithmetic> Convolution(Inputs inputs, int) {
  enum {
    kInput,
    kWeight,
    kBias,
    kStride,
    kPadding,
    kDilation,
    kTransposed,
    kOutputPadding,
    kGroups,
    kAll
  };
  if (inputs.size() < kAll) return std::nullopt;
  const std::vector<double>& weight = inputs[kWeight].dimensions;
  Input output = inputs[kInput];
  const std::optional<double> groups = OnAxis(inputs[kGroups], 0);
  if (weight.size() < 3 || weight.size() != output.dimensions.size() || !groups)
    return std::nullopt;
  const bool is_transposed = inputs[kTransposed].scalar == "True";
  output.dimensions[1] = is_transposed ? weight[1] * *groups : weight[0];
  for (size_t axis = 0; axis + 2 < weight.size(); ++axis) {
    const std::optional<double> stride = OnAxis(inputs[kStride], axis);
    const std::optional<double> padding = OnAxis(inputs[kPadding], axis);
    const std::optional<double> dilation = OnAxis(inputs[kDilation], axis);
    if (!stride || *stride < 1 || !padding || !dilation) return std::nullopt;
    const double reach = *dilation * (weight[axis + 2] - 1) + 1 - 2 * *padding;
    double& length = output.dimensions[axis + 2];
    length = is_transposed
                 ? (length - 1) * *stride + reach + OnAxis(inputs[kOutputPadding], axis).value_or(0)
                 : std::floor((length - reach) / *stride) + 1;
    if (length < 0) return std::nullopt;
  }
  return Arithmetic{ConvolutionFlops(is_transposed ? inputs[kInput] : output, inputs[kWeight]),
                    output.Elements()};
}

// The gradients of the input and of the weight each cost what the convolution does.
std::optional<Arithmetic> ConvolutionBackward(Inputs inputs, int) {
  enum { kGradient, kInput, kWeight, kTransposed = 7, kWanted = 10, kAll };
  if (inputs.size() < kAll) return std::nullopt;
  const std::vector<std::string_view> wanted = Split(inputs[kWanted].scalar, "[], ");
  const Input& places = inputs[inputs[kTransposed].scalar == "True" ? kInput : kGradient];
  if (wanted.size() < 2 || places.dimensions.size() < 3) return std::nullopt;
  Arithmetic sum{};
  for (const int operand : {kInput, kWeight}) {
    if (wanted[operand - kInput] != "True") continue;
    sum = {sum.flops + ConvolutionFlops(places, inputs[kWeight]),
           sum.results + inputs[operand].Elements()};
  }
  return sum;
}

// The pairs of a query and a key that are computed, over all heads. Both are [batch, heads, length,
// width]. A causal kernel passes over the masked half.
std::optional<double> AttendedPairs(Inputs operands, const Input& is_causal) {
  const auto is_4d = [](const Input& each) { return each.dimensions.size() == 4; };
  if (!std::ranges::all_of(operands.first(3), is_4d) || is_causal.scalar.empty())
    return std::nullopt;
  const std::vector<double>& query = operands[0].dimensions;
  const double keys = operands[1].dimensions[2];
  const double diagonal = std::min(query[2], keys);
  const double pairs =
      is_causal.scalar == "True" ? query[2] * diagonal - diagonal * diagonal / 2 : query[2] * keys;
  return query[0] * query[1] * pairs;
}

std::optional<Arithmetic> Attention(Inputs inputs, int is_causal) {
  const auto pairs =
      std::ssize(inputs) > is_causal ? AttendedPairs(inputs, inputs[is_causal]) : std::nullopt;
  if (!pairs) return std::nullopt;
  const std::vector<double>& query = inputs[0].dimensions;
  const double value_width = inputs[2].dimensions[3];
  return Arithmetic{2 * *pairs * (query[3] + value_width),
                    query[0] * query[1] * query[2] * value_width};
}

// It computes the scores again, and then four products.
std::optional<Arithmetic> AttentionBackward(Inputs inputs, int is_causal) {
  const auto pairs = std::ssize(inputs) > is_causal
                         ? AttendedPairs(inputs.subspan(1), inputs[is_causal])
                         : std::nullopt;
  if (!pairs) return std::nullopt;
  return Arithmetic{2 * *pairs * (3 * inputs[1].dimensions[3] + 2 * inputs[3].dimensions[3]),
                    inputs[1].Elements() + inputs[2].Elements() + inputs[3].Elements()};
}

struct Formula {
  std::string_view op;
  std::string_view op_class;
  std::optional<Arithmetic> (*arithmetic)(Inputs, int is_causal);
  int is_causal = 0;  // The index of that argument.
};

constexpr Formula kFormulas[] = {
    {"mm", "matmul", Product},
    {"bmm", "matmul", Product},
    {"_scaled_mm", "matmul", Product},
    {"_int_mm", "matmul", Product},
    {"addmm", "matmul", ProductAfterAddend},
    {"addmm_", "matmul", ProductAfterAddend},
    {"_addmm_activation", "matmul", ProductAfterAddend},
    {"baddbmm", "matmul", ProductAfterAddend},
    {"convolution", "convolution", Convolution},
    {"convolution_backward", "convolution", ConvolutionBackward},
    {"_scaled_dot_product_flash_attention", "attention", Attention, 4},
    {"_scaled_dot_product_flash_attention_for_cpu", "attention", Attention, 4},
    {"_scaled_dot_product_efficient_attention", "attention", Attention, 6},
    {"_scaled_dot_product_cudnn_attention", "attention", Attention, 6},
    {"_scaled_dot_product_flash_attention_backward", "attention", AttentionBackward, 11},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", "attention", AttentionBackward, 7},
    {"_scaled_dot_product_efficient_attention_backward", "attention", AttentionBackward, 11},
    {"_scaled_dot_product_cudnn_attention_backward", "attention", AttentionBackward, 14}};

const Formula* FormulaOf(std::string_view op) {
  constexpr std::string_view kLibrary = "aten::";
  if (!op.starts_with(kLibrary)) return nullptr;
  const Formula* found = std::ranges::find(kFormulas, op.substr(kLibrary.size()), &Formula::op);
  return found == std::end(kFormulas) ? nullptr : found;
}

}  // namespace

std::string_view CostedClassOf(std::string_view op) {
  const Formula* formula = FormulaOf(op);
  return formula == nullptr ? std::string_view() : formula->op_class;
}

std::optional<OpWork> CostOf(const EventKind& op) {
  const Formula* formula = FormulaOf(op.name);
  const std::vector<Input> inputs = formula == nullptr ? std::vector<Input>() : InputsOf(op);
  if (inputs.size() < 2) return std::nullopt;
  const std::optional<Arithmetic> arithmetic = formula->arithmetic(inputs, formula->is_causal);
  constexpr double kBeyondAnyOp = 1e24;
  if (!arithmetic || !(arithmetic->flops < kBeyondAnyOp)) return std::nullopt;
  OpWork work{.flops = arithmetic->flops, .normalized_flops = arithmetic->flops, .estimated = true};
  // The second input is an operand of every one of these.
  const std::optional<int> bits = BitsOf(inputs[1].type);
  if (!bits) return work;
  work.normalized_flops = arithmetic->flops * std::min(*bits, 16) / 16;
  // A product of narrow operands is written in 16 bits or more.
  double bytes = arithmetic->results * std::max(*bits, 16) / 8;
  // An op that is given the tensor to write to has that last.
  const bool has_output =
      formula->op_class == "matmul" && inputs.size() > 2 && inputs.back().dimensions.size() > 1;
  for (const Input& input : std::span(inputs).first(inputs.size() - has_output))
    bytes += input.Bytes().value_or(0);
  if (bytes < kBeyondAnyOp) work.bytes = work.bytes_on[kHbm] = bytes;
  return work;
}

}  // namespace fleetprof::torch
