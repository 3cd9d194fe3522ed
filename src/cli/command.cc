#include "cli/command.h"

#include <fmt/core.h>

#include <charconv>

#include "base/text.h"

namespace fleetprof::cli {

FlagParser IntegerIn(int low, int high, int* out) {
  return [=](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, *out);
    if (error == std::errc() && rest == end && *out >= low && *out <= high) return absl::OkStatus();
    return absl::InvalidArgumentError(
        fmt::format("'{}' is not a whole number from {} to {}", text, low, high));
  };
}

Exit Fail(const absl::Status& status, Exit exit) {
  fmt::print(stderr, "fleetprof: {}\n", ToPrintable(MessageOf(status)));
  return exit;
}

}  // namespace fleetprof::cli
