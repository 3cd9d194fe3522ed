// The judge's memory as the history stores it. docs/watch.md has the format.
#pragma once

#include "session/json.h"
#include "watch/judge.h"

namespace fleetprof::watch {

Json MemoryJson(const Memory& memory);

// A key that is absent has its default, so later versions may add some. DATA_LOSS for damage.
absl::StatusOr<Memory> MemoryFrom(const Json& json);

}  // namespace fleetprof::watch
