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

absl::StatusOr<double> ParseAmount(std::string_view text) {
  std::string digits(Trim(text));
  // A comma before other than three digits may be a decimal one, and is refused.
  for (size_t at = digits.find_first_of(",_"); at != digits.npos && at > 0;
       at = digits.find_first_of(",_", at)) {
    if (std::min(digits.find_first_not_of("0123456789", at + 1), digits.size()) != at + 4) break;
    digits.erase(at, 1);
  }
  double amount = 0;
  const char* const end = digits.data() + digits.size();
  const auto [rest, error] = std::from_chars(digits.data(), end, amount);
  std::string prefix = ToLower(Trim({rest, end}));
  for (const std::string_view unit : {"flops", "flop"}) {
    if (prefix.ends_with(unit)) prefix.resize(prefix.size() - unit.size());
  }
  const size_t power = prefix.size() == 1
                           ? std::string_view("kmgtpe").find(prefix[0] == 'b' ? 'g' : prefix[0]) + 1
                           : 0;
  amount *= std::pow(1000, power);
  if (error == std::errc() && (prefix.empty() || power > 0) && amount > 0 && amount < 1e30)
    return amount;
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not a positive amount, such as 4096, 1.2e15 or 4M", ToPrintable(text)));
}

std::string FormatAmount(double amount) {
  constexpr std::string_view kPrefixes[] = {"", " k", " M", " G", " T", " P", " E"};
  size_t prefix = 0;
  for (; std::abs(amount) >= 999.5 && prefix + 1 < std::size(kPrefixes); ++prefix) amount /= 1000;
  return fmt::format("{:.3g}{}", amount, kPrefixes[prefix]);
}

}  // namespace fleetprof
