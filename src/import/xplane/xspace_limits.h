// What no real profile comes near. A file that passes one of these is RESOURCE_EXHAUSTED.
#pragma once

#include <cstdint>

#include "base/status.h"

namespace fleetprof::xspace {

// An empty plane takes two bytes in the file, and kilobytes in memory.
inline constexpr size_t kMostPlanes = 32'768;
absl::Status TooManyPlanes();

// The names of events and stats may hold whole instructions and call stacks.
enum class NameKind { kPlane, kLine, kEvent, kStat };
absl::Status CheckNameLength(NameKind kind, uint64_t length);

}  // namespace fleetprof::xspace
