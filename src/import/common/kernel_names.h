#pragma once

#include <string>
#include <string_view>

namespace fleetprof {

// "at::sum_kernel" for "void at::sum_kernel<float>(float*)".
std::string_view FunctionOfKernel(std::string_view kernel);

// A few words for a kernel that nothing else describes: its function without namespaces, and for
// one that only applies a functor, that functor: "elementwise_kernel MulFunctor".
std::string TitleOfKernel(std::string_view kernel);

}  // namespace fleetprof
