// Keeps symbolic links from leading the local store out of a log directory.
#pragma once

#include <vector>

#include "store/location.h"

namespace fleetprof {

// From now on, what is named by a path under one of `folders` is listed, read and written only if
// it really lies under one of them. Other paths are as before. The folders need not exist, and may
// be links themselves. Call it before other threads use the store.
void ConfineLinksTo(std::vector<Location> folders);

// Whether a link on the way to `location`, which need not exist, breaks that rule.
bool LeadsOutside(const Location& location);

// The same for the file that opening `location` gave, so that no link can be swapped in between.
bool LedOutside(const Location& location, int fd);

inline constexpr const char* kLinkLeadsOutside =
    "is behind a link that leads out of the log directory: serve with --follow-links to allow that";

}  // namespace fleetprof
