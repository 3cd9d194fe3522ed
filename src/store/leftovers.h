// What killed processes leave in a local folder under a partial name.
#pragma once

#include <cstdint>
#include <vector>

#include "store/location.h"

namespace fleetprof {

// Whether something was last written so long ago, a day, that its writer has ended. Nothing better
// can be known about a writer on another machine.
bool IsLongAbandoned(int64_t modified_unix_ns);

enum class Abandoned { kAll, kForLong };

// These look only directly in `folder`.
void RemovePartialFiles(const Location& folder, Abandoned which);
std::vector<Location> LongAbandonedPartialFolders(const Location& folder);

}  // namespace fleetprof
