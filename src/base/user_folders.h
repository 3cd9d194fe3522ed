// This user's folders, as the XDG variables place them. They may not exist yet.
#pragma once

#include <string>

namespace fleetprof {

// For what can be made again: $XDG_CACHE_HOME/fleetprof, by default under ~/.cache.
std::string CacheFolder();

// For lasting records: $XDG_STATE_HOME/fleetprof, by default under ~/.local/state.
std::string StateDirectory();

}  // namespace fleetprof
