#include "base/time.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/text.h"

namespace fleetprof {
namespace {

// 0 for an unknown unit.
double MillisecondsPer(std::string_view unit) {
  if (unit.empty() || unit == "ms") return 1;
  if (unit == "s" || unit == "sec") return 1e3;
  if (unit == "m" || unit == "min") return 60e3;
  if (unit == "h") return 3600e3;
  return 0;
}

}  // namespace

int64_t UnixNowNs() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  constexpr double kYearMs = 365 * 24 * 3600e3;
  const std::string typed = ToLower(Trim(text));
  double number = 0;
  const auto [rest, error] =
      std::from_chars(typed.data(), typed.data() + typed.size(), number, std::chars_format::fixed);
  const double scale = MillisecondsPer(Trim(rest));
  const double milliseconds = number * scale;
  if (error != std::errc() || scale == 0 || !(milliseconds >= 0 && milliseconds <= kYearMs)) {
    return absl::InvalidArgumentError(fmt::format(
        "'{}' is not a duration: give milliseconds (2000) or a unit (500ms, 2s, 5m)", text));
  }
  // Up, because 0 has a meaning of its own.
  return std::chrono::milliseconds(static_cast<int64_t>(std::ceil(milliseconds - 1e-6)));
}

std::string FormatMilliseconds(double milliseconds) {
  if (milliseconds == 0) return "0 ms";
  double value = milliseconds * 1e6;
  for (const std::string_view unit : {"ns", "µs", "ms", "s"}) {
    const double size = std::abs(value);
    if (size < 999.5 || unit == "s") {
      const int decimals = size >= 99.95 || unit == "ns" ? 0 : size >= 9.995 ? 1 : 2;
      return fmt::format("{:.{}f} {}", value, decimals, unit);
    }
    value /= 1000;
  }
  return {};
}

std::string FormatUtc(int64_t unix_ns) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixNanos(unix_ns), absl::UTCTimeZone());
}

}  // namespace fleetprof
