// Whether a job stopped inside the window, and because of whom.
#pragma once

#include <optional>
#include <span>
#include <vector>
#include "analysis/job/clock.h"

namespace fleetprof {

struct Hang {
  Moment silence;  // From the job's last activity to the end of the capture.
  // Those that stopped before the others, which then waited for them. The furthest behind comes
  // first. With none, all stopped at one place, as they also do when a job finishes.
  std::vector<size_t> behind;
};

// Nothing unless a job that takes steps is silent for far longer than any of them, up to the end.
std::optional<Hang> FindHang(std::span<const HostSummary> hosts, std::span<const HostClock> clocks);

}  // namespace fleetprof
