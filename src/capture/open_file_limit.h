#pragma once

#include <cstddef>

#include "base/status.h"

namespace fleetprof {

// Raises the process's soft limit on open files, to allow a connection to each of
// `hosts`. RESOURCE_EXHAUSTED if the hard limit is too low for that.
absl::Status AllowConnectionsTo(size_t hosts);

}  // namespace fleetprof
