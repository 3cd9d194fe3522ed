// The files that the running program consists of.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/status.h"

namespace fleetprof::hosting {

// Paths, by the name that each library is asked for.
using Libraries = std::map<std::string, std::string>;

// Those that the program needs in order to start, the loader included. What was preloaded, or
// opened later, is left out.
absl::StatusOr<Libraries> NeededLibraries();

// Their copyright files and the licences that those refer to, as Debian's packages hold them. A
// library of no package is named as such.
std::string NoticesOf(const Libraries& libraries);

// The folder of the unpacked bundle that this process was started from, if it was.
std::optional<std::string> RunningBundle();

}  // namespace fleetprof::hosting
