// Where a file goes when its destination fails and no other copy exists.
#pragma once

#include <string>

#include "store/location.h"

namespace fleetprof {

// A local folder that a reboot does not clear, and that this user can create: under
// $XDG_STATE_HOME or ~/.local/state, or else /var/tmp.
Location DefaultRescueDirectory();

// A folder under `rescue_directory` that no other run uses. It is not made yet.
Location NewRescueFolder(const Location& rescue_directory);

// The shell command that ships what is under `source` to `destination`.
std::string CollectCommandLine(const Location& source, const Location& destination);

}  // namespace fleetprof
