// The hidden file by which a capture keeps a session's folder from other captures.
#pragma once

#include "base/status.h"
#include "store/location.h"

namespace fleetprof {

// ALREADY_EXISTS if a capture that may still be running holds `folder`. One that was killed does
// not: that shows at once on its own machine, and after a day on any other.
absl::Status HoldFolder(const Location& folder);

// Removes the folder too, if nothing was stored in it.
void ReleaseFolder(const Location& folder);

// Releases the folders under `sessions` whose captures were killed, as far as a brief search finds
// them.
void ReleaseAbandonedFolders(const Location& sessions);

}  // namespace fleetprof
