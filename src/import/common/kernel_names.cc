#include "import/common/kernel_names.h"
#include <algorithm>
#include <vector>
#include "base/number.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// The innermost template argument that names an operation, in PyTorch's, Eigen's or TensorFlow's
// way.
std::string_view FunctorIn(std::string_view arguments) {
  const auto names_operation = [](std::string_view word) {
    if (word == "UnaryFunctor" || word == "BinaryFunctor" || word.ends_with("UnaryFunctor"))
      return false;
    return Contains(word, "Functor") || word.ends_with("_kernel_cuda") ||
           word.ends_with("_kernel_impl") || word.ends_with("KernelImpl") ||
           word.ends_with("Ops") || word.ends_with("Distribution") ||
           word == "TensorConversionOp" || (word.starts_with("scalar_") && word.ends_with("_op"));
  };
  for (const std::string_view word : Split(arguments, "<>(),:&* {}")) {
    if (names_operation(word) && !word.starts_with("gpu_kernel")) return word;
  }
  return {};
}

// Profilers leave a name mangled if it has types, such as bf16, that the standard demangler lacks.
// Gives the function's own name, and after "kentry", which only launches, that of its argument.
std::string TitleOfMangled(std::string_view kernel) {
  const auto take_name = [&] {
    const size_t digits = std::min(kernel.find_first_not_of("0123456789"), kernel.size());
    const std::string_view name =
        kernel.substr(digits, NumberIn<size_t>(kernel.substr(0, digits)).value_or(0));
    kernel.remove_prefix(digits + name.size());
    return name;
  };
  kernel.remove_prefix(std::min(kernel.find_first_of("123456789"), kernel.size()));
  std::string_view function;
  for (std::string_view name = take_name(); !name.empty(); name = take_name()) function = name;
  const size_t argument = kernel.find("NS_");
  if (function != "kentry" || argument == kernel.npos) return std::string(function);
  kernel.remove_prefix(argument + 3);
  return std::string(function).append(" ").append(take_name());
}

}  // namespace

std::string_view FunctionOfKernel(std::string_view kernel) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  if (kernel.starts_with("void ")) kernel.remove_prefix(kernel.find(' ') + 1);
  for (size_t end = kernel.find_first_of("<("); end != kernel.npos;
       end = kernel.find_first_of("<(")) {
    if (!kernel.substr(end).starts_with(kUnnamed)) return kernel.substr(0, end);
    kernel.remove_prefix(end + kUnnamed.size());
  }
  return kernel;
}

std::string TitleOfKernel(std::string_view kernel) {
  if (StartsWithIgnoringCase(kernel, "mem")) return std::string(kernel);
  if (std::string title = kernel.starts_with("_Z") ? TitleOfMangled(kernel) : ""; !title.empty())
    return title;
  // AMD's Tensile spells out a hundred settings. The tile tells its products apart.
  if (const size_t tile = kernel.find("_MT"); kernel.starts_with("Cijk_") && tile != kernel.npos)
    return "matmul Cijk" + std::string(kernel.substr(tile, kernel.find('_', tile + 1) - tile));
  const std::string_view whole = FunctionOfKernel(kernel);
  const std::string_view arguments = kernel.substr(whole.end() - kernel.begin());
  const std::string_view function = whole.substr(whole.rfind(':') + 1);
  if (whole.starts_with("cutlass::") && arguments.starts_with('<')) {
    const std::string_view inner = arguments.substr(1, arguments.find_first_of("<>,", 1) - 1);
    return std::string(inner.substr(inner.rfind(':') + 1));
  }
  if (function.empty()) return std::string(kernel);
  const std::string_view functor = FunctorIn(arguments);
  return std::string(function).append(functor.empty() ? "" : " ").append(functor);
}

}  // namespace fleetprof
