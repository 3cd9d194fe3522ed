#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "fleetprof/profile_options.h"

namespace fleetprof {

// Reads "KEY=VALUE". The value is a bool if it is true or false in any letter case, an integer if
// it is a whole number, and otherwise text. Quotes around it make it text in any case.
absl::StatusOr<std::pair<std::string, ProfileOptions::Value>> ParseAdvancedOption(
    std::string_view text);

}  // namespace fleetprof
