// The kinds of value that flags of any command take. Each parser stores its value in `*out`.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include <optional>
#include "cli/command.h"

namespace fleetprof::cli {

// A whole number between `low` and `high`, both included.
FlagParser IntegerIn(int low, int high, int* out);

// As ParseDuration reads it.
FlagParser Duration(std::chrono::milliseconds* out);
FlagParser PositiveDuration(std::chrono::milliseconds* out);

// As ParseAmount reads it.
FlagParser Amount(std::optional<double>* out);

// "5%" or "5", as 0.05.
FlagParser Percentage(std::optional<double>* out);

// --limit N, for lists of rows.
Flag LimitFlag(std::string help, std::optional<size_t>* out);

FlagParser OneOf(std::vector<std::string> choices, std::string* out);

// `flag`, which has a FlagParser, and also leaves its value in `*typed`.
Flag Recorded(Flag flag, std::string* typed);

}  // namespace fleetprof::cli
