// Wall-clock time, and durations as people type and read them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"

namespace fleetprof {

int64_t UnixNowNs();

// "2000" (milliseconds), "1500ms", "2s", "1.5 s", "3m", "1h". Never negative; at most a year.
absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text);

// Three significant digits in the unit that suits: "850 ns", "5.10 ms", "2.00 s".
std::string FormatMilliseconds(double milliseconds);

// "2026-12-25T10:00:00Z".
std::string FormatUtc(int64_t unix_ns);

}  // namespace fleetprof
