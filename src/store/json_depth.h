#pragma once

#include <string_view>

#include "base/status.h"

namespace fleetprof {

// For before JSON from outside is parsed: a level takes one byte of text, about a hundred of
// memory, and a stack frame in each copy. INVALID_ARGUMENT, naming `subject`, past 128 levels.
absl::Status CheckJsonDepth(std::string_view subject, std::string_view text);

}  // namespace fleetprof
