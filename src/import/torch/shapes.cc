#include "import/torch/shapes.h"
#include <fmt/format.h>
#include <numeric>
#include "base/text.h"

namespace fleetprof::torch {
namespace {

struct ElementType {
  std::string_view in_ops;
  std::string_view in_collectives;
  std::string_view brief;
  int bits;
};

constexpr ElementType kElementTypes[] = {{"float", "Float", "f32", 32},
                                         {"c10::BFloat16", "BFloat16", "bf16", 16},
                                         {"c10::Half", "Half", "f16", 16},
                                         {"double", "Double", "f64", 64},
                                         {"long int", "Long", "s64", 64},
                                         {"long", "Long", "s64", 64},
                                         {"int", "Int", "s32", 32},
                                         {"short int", "Short", "s16", 16},
                                         {"short", "Short", "s16", 16},
                                         {"signed char", "Char", "s8", 8},
                                         {"unsigned char", "Byte", "u8", 8},
                                         {"bool", "Bool", "bool", 8},
                                         {"c10::complex<float>", "ComplexFloat", "c64", 64},
                                         {"c10::complex<double>", "ComplexDouble", "c128", 128},
                                         {"c10::Float8", "Float8", "f8", 8}};

const ElementType* FindElementType(std::string_view name) {
  // The 8-bit floats go on with their layout, as in Float8_e4m3fn.
  name = name.substr(0, name.find('_'));
  const auto* found = std::ranges::find_if(kElementTypes, [&](const ElementType& each) {
    return each.in_ops == name || each.in_collectives == name;
  });
  return found == std::end(kElementTypes) ? nullptr : found;
}

}  // namespace

double Input::Elements() const {
  return std::accumulate(dimensions.begin(), dimensions.end(), 1.0, std::multiplies());
}

std::optional<double> Input::Bytes() const {
  const std::optional<int> bits = BitsOf(type);
  return bits ? std::optional(Elements() * *bits / 8) : std::nullopt;
}

std::optional<int> BitsOf(std::string_view element_type) {
  const ElementType* type = FindElementType(element_type);
  return type == nullptr ? std::nullopt : std::optional(type->bits);
}

std::vector<Input> InputsOf(const EventKind& op) {
  const std::vector<RawJson> types = op.List(Field::kElementTypes);
  const std::vector<RawJson> scalars = op.List(Field::kScalars);
  std::vector<Input> inputs;
  for (const RawJson& shape : op.List(Field::kDimensions)) {
    const size_t i = inputs.size();
    Input& input = inputs.emplace_back();
    if (i < types.size()) input.type = types[i].Text();
    if (i < scalars.size()) input.scalar = scalars[i].raw;
    std::vector<RawJson> lengths = shape.Elements();
    if (!lengths.empty() && lengths[0].kind == RawJson::Kind::kArray)
      lengths = lengths[0].Elements();
    for (const RawJson& length : lengths)
      input.dimensions.push_back(
          static_cast<double>(std::max<int64_t>(length.Integer().value_or(0), 0)));
  }
  return inputs;
}

std::string DescribeInputs(const EventKind& op) {
  std::string text;
  for (const Input& input : InputsOf(op)) {
    const ElementType* type = FindElementType(input.type);
    if (type == nullptr && input.dimensions.empty()) continue;
    if (!text.empty()) text += ", ";
    const bool is_list = input.type == "TensorList";
    text.append(is_list ? "(" : type == nullptr ? "" : type->brief) += '[';
    for (const double& length : input.dimensions) {
      if (&length != input.dimensions.data()) text += ',';
      text += fmt::format_int(static_cast<int64_t>(length)).c_str();
    }
    text += is_list ? "], ...)" : "]";
  }
  return text;
}

}  // namespace fleetprof::torch
