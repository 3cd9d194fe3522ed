#include <algorithm>
#include <charconv>
#include <numeric>

#include "base/text.h"
#include "import/xla/hlo/cost_parts.h"
#include "import/xla/hlo/products.h"

namespace fleetprof::hlo {
namespace {

// XLA names the calls after NVIDIA's libraries on AMD too.
bool IsGemmCall(std::string_view target) {
  return target == "__cublas$gemm" || target.starts_with("__cublas$lt$matmul");
}

bool IsConvolutionCall(std::string_view target) { return target.starts_with("__cudnn$conv"); }

std::optional<int64_t> Length(const Shape& shape, int64_t dimension) {
  if (static_cast<uint64_t>(dimension) >= shape.dimensions.size()) return std::nullopt;
  return std::max<int64_t>(shape.dimensions[dimension], 0);
}

// From JSON such as {"lhs_contracting_dimensions":["1"]}.
std::optional<Ints> ContractedInConfig(std::string_view config) {
  const size_t begin = config.find('[', config.find("\"lhs_contracting_dimensions\""));
  if (begin == std::string_view::npos) return std::nullopt;
  Ints dimensions;
  for (const std::string_view text :
       Split(config.substr(begin, config.find(']', begin) - begin), "[\", \n")) {
    int64_t& dimension = dimensions.emplace_back();
    if (std::from_chars(text.begin(), text.end(), dimension).ec != std::errc()) return std::nullopt;
  }
  return dimensions;
}

std::optional<double> DotFlops(const Shape& left, const Ints& contracted, const Shape& result) {
  double flops = 2 * static_cast<double>(result.ElementCount());
  for (const int64_t dimension : contracted) {
    const std::optional<int64_t> length = Length(left, dimension);
    if (!length) return std::nullopt;
    flops *= static_cast<double>(*length);
  }
  return flops;
}

// Along one axis, the pairs of an output and a tap of the kernel that meet an input, and not
// padding or a hole between dilated inputs.
std::optional<double> Meetings(const WindowDimension& window, int64_t inputs, int64_t outputs,
                               int64_t& steps_left) {
  constexpr int64_t kLargest = int64_t{1} << 30;  // So that nothing below overflows.
  constexpr int64_t kMostSteps = 1 << 24;
  const int64_t stride = window.stride;
  const int64_t hole = std::max<int64_t>(window.base_dilation, 1);
  const int64_t spacing = std::max<int64_t>(window.window_dilation, 1);
  if (std::max({inputs, outputs, stride, hole, spacing, window.size, window.padding_low}) >
          kLargest ||
      window.padding_low < -kLargest || stride < 1) {
    return std::nullopt;
  }
  // Output o and tap t meet at o * stride + t * spacing - padding, which must be a multiple of
  // `hole`. For one tap, the outputs that do so recur with this period.
  const int64_t period = hole / std::gcd(hole, stride);
  const int64_t steps = std::max<int64_t>(window.size, 0) * period;
  if (steps > std::min(kMostSteps, steps_left)) return std::nullopt;
  steps_left -= steps;
  double calls = 0;
  for (int64_t tap = 0; tap < window.size; ++tap) {
    const int64_t offset = tap * spacing - window.padding_low;
    const int64_t room = (inputs - 1) * hole - offset;
    if (room < 0) continue;
    const int64_t last = std::min(outputs - 1, room / stride);
    int64_t first = offset >= 0 ? 0 : (stride - 1 - offset) / stride;
    const int64_t give_up = std::min(first + period, last + 1);
    while (first < give_up && (first * stride + offset) % hole != 0) ++first;
    const int64_t met = first < give_up ? (last - first) / period + 1 : 0;
    calls += static_cast<double>(met);
  }
  return calls;
}

std::optional<double> ConvolutionFlops(const Attributes& attributes, const Shape& input,
                                       const Shape& output, int64_t& steps_left) {
  const std::optional<ConvolutionDimensions> axes = attributes.convolution_dimensions();
  const std::vector<WindowDimension> window = attributes.window();
  if (!axes || axes->input_spatial.size() != window.size() ||
      axes->output_spatial.size() != window.size()) {
    return std::nullopt;
  }
  const std::optional<int64_t> batch = Length(output, axes->output_batch);
  const std::optional<int64_t> from = Length(input, axes->input_feature);
  const std::optional<int64_t> to = Length(output, axes->output_feature);
  if (!batch || !from || !to) return std::nullopt;
  double flops = 2.0 * static_cast<double>(*batch) * static_cast<double>(*from) *
                 static_cast<double>(*to) / static_cast<double>(attributes.feature_group_count());
  for (size_t axis = 0; axis < window.size(); ++axis) {
    const std::optional<int64_t> inputs = Length(input, axes->input_spatial[axis]);
    const std::optional<int64_t> outputs = Length(output, axes->output_spatial[axis]);
    const std::optional<double> calls =
        inputs && outputs ? Meetings(window[axis], *inputs, *outputs, steps_left) : std::nullopt;
    if (!calls) return std::nullopt;
    flops *= *calls;
  }
  return flops;
}

// 0 if an axis is not the shape's, or the product is beyond any array.
int64_t LengthOfAxes(const Shape& shape, const Ints& axes) {
  int64_t product = 1;
  for (const int64_t axis : axes) {
    if (__builtin_mul_overflow(product, Length(shape, axis).value_or(0), &product)) return 0;
  }
  return product;
}

MatrixProduct ProductOfMatrixOp(const Module& module, const Instruction& op) {
  MatrixProduct product{&OperandShape(module, op, 0), &OperandShape(module, op, 1)};
  if (op.opcode == "dot") {
    const DotDimensions axes = op.attributes.dot_dimensions();
    product.depth = LengthOfAxes(*product.right, axes.rhs_contracting);
    const int64_t batch = LengthOfAxes(*product.right, axes.rhs_batch);
    if (product.depth > 0 && batch > 0)
      product.width = static_cast<int64_t>(product.right->ElementCount()) / product.depth / batch;
  } else if (const auto axes = op.attributes.convolution_dimensions();
             axes && op.opcode == "convolution" && axes->kernel_spatial.empty()) {
    // A TPU's compiler writes a dot as a convolution with no window.
    product.depth = LengthOfAxes(*product.right, {axes->kernel_input_feature});
    product.width = LengthOfAxes(*product.right, {axes->kernel_output_feature});
  } else if (op.opcode == "custom-call" && IsGemmCall(op.attributes.custom_call_target())) {
    const std::optional<Ints> contracted = ContractedInConfig(op.backend_config);
    const Ints& result = FirstArray(*op.shape).dimensions;
    if (contracted && !result.empty()) {
      product.depth = LengthOfAxes(*product.left, *contracted);
      product.width = std::max<int64_t>(result.back(), 0);
    }
  }
  return product;
}

}  // namespace

std::span<const Instruction> BodyOf(const Module& module, const Instruction& instruction) {
  if (instruction.opcode != "fusion" || instruction.called.empty()) return {&instruction, 1};
  return module.InstructionsOf(module.computations()[instruction.called[0]]);
}

std::optional<MatrixProduct> ProductOf(const Module& module, const Instruction& instruction) {
  const std::span<const Instruction> body = BodyOf(module, instruction);
  const auto found = std::ranges::find_if(body, IsMatrixOp);
  return found == body.end() ? std::nullopt : std::optional(ProductOfMatrixOp(module, *found));
}

bool IsMatrixOp(const Instruction& instruction) {
  if (instruction.opcode != "custom-call") {
    return instruction.opcode == "dot" || instruction.opcode == "scaled-dot" ||
           instruction.opcode == "ragged-dot" || instruction.opcode == "convolution";
  }
  const std::string_view target = instruction.attributes.custom_call_target();
  return IsGemmCall(target) || IsConvolutionCall(target) || target.starts_with("__cudnn$fmha") ||
         target.starts_with("__cublas$lt$groupedMatmul") || target == "__cudnn$blockScaledDot";
}

std::optional<double> MatrixFlops(const Module& module, const Instruction& instruction,
                                  int64_t& steps_left) {
  const Attributes& attributes = instruction.attributes;
  const Shape& first = OperandShape(module, instruction, 0);
  const Shape& result = FirstArray(*instruction.shape);
  const auto convolve = [&](const Shape& input, const Shape& output) {
    return ConvolutionFlops(attributes, input, output, steps_left);
  };
  if (instruction.opcode == "convolution") return convolve(first, result);
  if (instruction.opcode != "custom-call") {
    const std::optional<double> flops =
        DotFlops(first, attributes.dot_dimensions().lhs_contracting, result);
    // A ragged dot with more axes than its input splits the contracted one among its groups.
    const bool splits =
        instruction.opcode == "ragged-dot" && result.dimensions.size() > first.dimensions.size();
    if (!flops || !splits) return flops;
    return *flops / static_cast<double>(std::max<int64_t>(result.dimensions[0], 1));
  }

  const std::string_view target = attributes.custom_call_target();
  if (IsGemmCall(target)) {
    const std::optional<Ints> contracted = ContractedInConfig(instruction.backend_config);
    return contracted ? DotFlops(first, *contracted, result) : std::nullopt;
  }
  if (!IsConvolutionCall(target)) return std::nullopt;
  // A gradient does the multiplications of its forward pass, which its attributes describe.
  if (target == "__cudnn$convBackwardInput") return convolve(result, first);
  if (target == "__cudnn$convBackwardFilter") {
    return convolve(first, OperandShape(module, instruction, 1));
  }
  return convolve(first, result);
}

}  // namespace fleetprof::hlo
