#include "import/xla/names.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "import/xla/activities.h"

namespace fleetprof {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Such as "dot_general" or "transpose[permutation=(1, 0)]"; empty for other text.
std::string_view JaxType(std::string_view text) {
  if (text.ends_with(']')) text = text.substr(0, text.find('['));
  const bool is_type = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == text.npos;
  return is_type && text.find_first_of(kDigits) != 0 ? text : std::string_view();
}

}  // namespace

FrameworkOp ParseFrameworkOp(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) {
    for (const std::string_view copy : {"MemcpyHToD", "MemcpyDToH", "MemcpyDToD", "MemcpyHToH"}) {
      if (StartsWithIgnoringCase(text, copy)) return {text, copy};
    }
    return {text};
  }
  const std::string_view name = text.substr(0, colon);
  const std::string_view rest = text.substr(colon + 1);
  if (name == "Iterator") return {text, "Dataset"};
  if (text.ends_with(':')) {
    text.remove_suffix(1);
    return {text, TypeFromName(text)};
  }
  const std::string_view type = TensorFlowOpType(text).value_or(JaxType(rest));
  return {type.empty() ? text : name, type};
}

std::string_view TypeFromName(std::string_view name) {
  // Older JAX appends a primitive's parameters, which may hold slashes.
  if (name.ends_with(']'))
    name = name.substr(0, name.find('[', name.rfind('/', name.find('=')) + 1));
  name = name.substr(name.rfind('/') + 1);
  const size_t before_digits = name.find_last_not_of(kDigits);
  const bool is_numbered =
      before_digits != name.npos && before_digits + 1 < name.size() && name[before_digits] == '_';
  return is_numbered ? name.substr(0, before_digits) : name;
}

bool IsMatrixOpType(std::string_view type) {
  constexpr std::string_view kMarks[] = {"MatMul",   "Conv2D", "Conv3D", "DepthwiseConv2dNative",
                                         "CudnnRNN", "Einsum", "XlaDot", "XlaConv"};
  return std::ranges::any_of(kMarks, [&](auto mark) { return type.find(mark) != type.npos; });
}

std::pair<std::string_view, uint64_t> SplitModuleName(std::string_view name) {
  const size_t open = name.rfind('(');
  uint64_t id = 0;
  if (open != std::string_view::npos) std::from_chars(name.begin() + open + 1, name.end(), id);
  return {name.substr(0, open), id};
}

std::string_view FunctionOfLaunch(std::string_view launch) {
  const size_t open = launch.find('(');
  if (open == std::string_view::npos || !launch.ends_with(')')) return {};
  return launch.substr(open + 1, launch.size() - open - 2);
}

bool IsPythonFrame(std::string_view name, std::string_view file,
                   std::initializer_list<std::string_view> functions) {
  return name.starts_with('$') && name.substr(1).starts_with(file) &&
         name.substr(1 + file.size()).starts_with(':') &&
         std::ranges::count(functions, name.substr(name.rfind(' ') + 1)) > 0;
}

std::string ShapeIn(std::string_view instruction) {
  const size_t equals = instruction.find(" = ");
  if (equals == std::string_view::npos) return {};
  std::string shape;
  int64_t tuples = 0;
  int64_t layouts = 0;
  for (const char c : instruction.substr(equals + 3)) {
    if (c == ' ' && tuples == 0 && layouts == 0) break;
    layouts += c == '{';
    if (layouts == 0) {
      tuples += (c == '(') - (c == ')');
      shape += c;
    }
    layouts -= c == '}';
  }
  return shape;
}

}  // namespace fleetprof
