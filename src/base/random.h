#pragma once

#include <string>

namespace fleetprof {

// 16 hex digits that no other process will come up with.
std::string RandomId();

}  // namespace fleetprof
