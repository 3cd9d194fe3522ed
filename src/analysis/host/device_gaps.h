// Why a device, or one of its streams, had nothing to do.
#pragma once

#include <functional>
#include <span>
#include "analysis/host/launch_queues.h"

namespace fleetprof {

enum class GapCause : uint8_t {
  kLateLaunch,  // The host had not begun the next launch, or was held up in it, as by compiling.
  kDependency,  // That work was launched, and waited for something else.
  kOverhead,    // The call itself, and the time that a launch takes to reach the device.
  kUnknown,     // The launch is not recorded.
};

// "late launch", "dependency", "launch overhead" or "unknown", as in tables.
std::string_view NameOf(GapCause cause);

// Visits the stretches between `work` in which none of it runs, in order, with the work that ends
// each. A gap that has several causes is visited in parts. `usual` is its device's.
void ForEachGap(std::span<const QueuedWork> work, LaunchCost usual,
                const std::function<void(Interval, GapCause, const QueuedWork& next)>& visit);

}  // namespace fleetprof
