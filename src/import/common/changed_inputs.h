#pragma once

#include <span>
#include <string>

namespace fleetprof {

struct NamedInput {
  std::string name;  // Empty if it has none.
  std::string shape;
};

// "its argument x goes from f32[8,64] to f32[8,48]", about the first input whose shape or type
// differs. Empty if none does, or if the lists are not of the same inputs.
std::string DescribeChange(std::span<const NamedInput> before, std::span<const NamedInput> after);

}  // namespace fleetprof
