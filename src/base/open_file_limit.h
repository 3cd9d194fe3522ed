#pragma once

#include <cstddef>
#include <cstdint>

#include "base/status.h"

namespace fleetprof {

// Raises the process's limit on open files as far as it may, and returns the limit in force.
uint64_t RaiseOpenFileLimit();

// The same, but RESOURCE_EXHAUSTED if that does not allow a connection to each of `hosts`.
absl::Status AllowConnectionsTo(size_t hosts);

}  // namespace fleetprof
