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

// How a job that takes steps leaves the capture, however short the silence. It is for a caller who
// knows from elsewhere that the job has stopped.
std::optional<Hang> DescribeEnd(std::span<const HostSummary> hosts,
                                std::span<const HostClock> clocks);

// Nothing unless a job that takes steps is silent for far longer than any of them, up to the end.
std::optional<Hang> FindHang(std::span<const HostSummary> hosts, std::span<const HostClock> clocks);

}  // namespace fleetprof
