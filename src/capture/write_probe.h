// Finds out what may be done in a folder by doing it.
#pragma once

#include "base/status.h"
#include "store/location.h"

namespace fleetprof {

struct WriteProbe {
  absl::Status removed;  // If this is an error, the file is still there, where no listing shows it.
};

// Creates a file of a few bytes in `folder`, making the folder if need be, and removes the file.
absl::StatusOr<WriteProbe> ProbeWriting(const Location& folder);

// The local `location` if something is there, and otherwise the closest such place above it.
Location NearestExisting(Location location);

}  // namespace fleetprof
