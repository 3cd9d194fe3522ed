#include "import/common/changed_inputs.h"
#include <fmt/core.h>
#include <algorithm>
#include <vector>
#include "base/text.h"

namespace fleetprof {

std::string DescribeChange(std::span<const NamedInput> before, std::span<const NamedInput> after) {
  if (!std::ranges::equal(before, after, {}, &NamedInput::name, &NamedInput::name)) return {};
  std::vector<size_t> changed;
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i].shape != after[i].shape) changed.push_back(i);
  }
  if (changed.empty()) return {};
  const size_t first = changed[0];
  return fmt::format(
      "its {} goes from {} to {}{}",
      before[first].name.empty() ? fmt::format("input {}", first)
                                 : "argument " + before[first].name,
      before[first].shape, after[first].shape,
      changed.size() > 1 ? fmt::format(", with {}", CountOf(changed.size() - 1, "other")) : "");
}

}  // namespace fleetprof
