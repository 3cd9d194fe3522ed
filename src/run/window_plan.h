// From a request of the profiler service to the settings that Kineto takes.
#pragma once

#include <chrono>
#include <string>

#include "base/status.h"

namespace fleetprof::proto {
class ProfileRequest;
}  // namespace fleetprof::proto

namespace fleetprof::run {

using Clock = std::chrono::system_clock;

// How often a process asks for settings. Kineto takes whole seconds.
inline constexpr std::chrono::seconds kPollInterval{1};

// Nothing ends a trace early, and it grows in the job's own memory.
inline constexpr std::chrono::minutes kLongestWindow{5};

// How far ahead a start must be for every process to be warm by then.
std::chrono::milliseconds NoticeFor(std::chrono::seconds warm_up);

struct WindowPlan {
  Clock::time_point wanted_start;  // Before `start` if the request gave too little notice.
  Clock::time_point start;
  Clock::time_point stop;
  Clock::time_point warm_from;  // Kineto refuses the settings from then on.
  Clock::time_point give_up;    // On ranks that have not delivered, to send the others in time.
  std::string settings;         // All but the file's name.
};

// INVALID_ARGUMENT for a duration or an option that PyTorch cannot take.
absl::StatusOr<WindowPlan> PlanWindow(const proto::ProfileRequest& request,
                                      std::chrono::seconds warm_up, Clock::time_point now);

}  // namespace fleetprof::run
