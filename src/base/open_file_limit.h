#pragma once

#include <cstdint>

namespace fleetprof {

// Raises the process's limit on open files as far as it may, and returns the limit in force.
uint64_t RaiseOpenFileLimit();

}  // namespace fleetprof
