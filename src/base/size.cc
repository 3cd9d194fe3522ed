#include "base/size.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/text.h"

namespace fleetprof {

absl::StatusOr<uint64_t> ParseSize(std::string_view text) {
  double bytes = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, bytes);
  std::string unit = ToLower(Trim({rest, end}));
  if (unit.ends_with('b')) unit.pop_back();
  const bool is_binary = unit.size() == 2 && unit.back() == 'i';
  if (is_binary) unit.pop_back();
  const size_t power = unit.size() == 1 ? std::string_view("kmgt").find(unit[0]) + 1 : 0;
  bytes *= std::pow(is_binary ? 1024 : 1000, power);
  if (error == std::errc() && (unit.empty() || power > 0) && bytes >= 1e6 && bytes < 1e18) {
    return static_cast<uint64_t>(bytes);
  }
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not a size of at least 1M, such as 500M, 2G or 1.5Gi", text));
}

}  // namespace fleetprof
