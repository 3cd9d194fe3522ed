#include "cli/flag_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/number.h"
#include "base/size.h"
#include "base/text.h"
#include "base/time.h"

namespace fleetprof::cli {

FlagParser IntegerIn(int low, int high, int* out) {
  return [=](const std::string& text) {
    if (const auto number = NumberIn<int>(text); number && *number >= low && *number <= high) {
      *out = *number;
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(
        fmt::format("'{}' is not a whole number from {} to {}", text, low, high));
  };
}

FlagParser Duration(std::chrono::milliseconds* out) {
  return [out](const std::string& text) {
    FP_ASSIGN_OR_RETURN(*out, ParseDuration(text));
    return absl::OkStatus();
  };
}

FlagParser PositiveDuration(std::chrono::milliseconds* out) {
  return [out](const std::string& text) {
    FP_RETURN_IF_ERROR(Duration(out)(text));
    return out->count() > 0 ? absl::OkStatus() : absl::InvalidArgumentError("it must be above 0");
  };
}

FlagParser Amount(std::optional<double>* out) {
  return [out](const std::string& text) {
    FP_ASSIGN_OR_RETURN(*out, ParseAmount(text));
    return absl::OkStatus();
  };
}

FlagParser Percentage(std::optional<double>* out) {
  return [out](const std::string& text) {
    const std::string_view number =
        Trim(std::string_view(text).substr(0, text.size() - text.ends_with('%')));
    const double percent = NumberIn<double>(number).value_or(NAN);
    *out = percent / 100;
    if (std::isfinite(percent) && percent >= 0) return absl::OkStatus();
    return absl::InvalidArgumentError(fmt::format("'{}' is not a percentage, such as 5%", text));
  };
}

Flag LimitFlag(std::string help, std::optional<size_t>* out) {
  const FlagParser set = [out](const std::string& text) {
    int limit = 0;
    FP_RETURN_IF_ERROR(IntegerIn(0, INT32_MAX, &limit)(text));
    *out = limit;
    return absl::OkStatus();
  };
  return {"--limit", "N", std::move(help), set};
}

FlagParser OneOf(std::vector<std::string> choices, std::string* out) {
  return [choices = std::move(choices), out](const std::string& text) {
    *out = text;
    if (std::ranges::count(choices, text) > 0) return absl::OkStatus();
    return absl::InvalidArgumentError(
        fmt::format("'{}' is not one of {}", text, fmt::join(choices, ", ")));
  };
}

Flag Recorded(Flag flag, std::string* typed) {
  flag.target = [typed, parse = std::get<FlagParser>(flag.target)](const std::string& text) {
    return parse(*typed = text);
  };
  return flag;
}

}  // namespace fleetprof::cli
