#pragma once

#include "cli/command.h"

namespace fleetprof::cli {

// --memory-limit, which holds for the whole process from the moment it is parsed.
Flag MemoryLimitFlag();

}  // namespace fleetprof::cli
