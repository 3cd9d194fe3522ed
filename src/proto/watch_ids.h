// How a watcher's requests are told from a person's, so that it can give way.
#pragma once

#include <string_view>

namespace fleetprof {

// Every window of every watcher has this session id, so any client can end one with Terminate.
// Servers that write their own trace use it as a folder, which listings pass over by its form.
inline constexpr std::string_view kWatchSessionId = ".fleetprof-watch.partial";
// That of the 1 ms window by which a watcher reads a clock.
inline constexpr std::string_view kWatchClockId = "fleetprof-watch-clock";
// `fleetprof run` cannot end a window early, and adds this to its refusal: it is worth waiting.
inline constexpr std::string_view kHeldByWatcher = "a watcher's window is open";

}  // namespace fleetprof
