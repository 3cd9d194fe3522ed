#pragma once

#include <chrono>

#include "base/status.h"
#include "capture/client/trace_facts.h"

namespace fleetprof {

// Whether so much less was recorded than was asked for that something must have ended the window.
bool IsCutShort(std::chrono::duration<double> recorded, std::chrono::milliseconds window);

// OK unless a trace itself says that it lacks some of what was asked for. Then the error says what,
// and FailureOf gives kIncomplete. `window` is zero if the user chose when it ended.
absl::Status ShortfallOf(const TraceFacts& facts, std::chrono::milliseconds window);

}  // namespace fleetprof
