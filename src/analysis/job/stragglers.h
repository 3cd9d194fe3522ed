// Which hosts and devices keep the others waiting, what that costs, and why.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/job/causes.h"
#include "analysis/job/waiting.h"

namespace fleetprof {

// With fewer shared steps than this, no one can be called consistently late.
inline constexpr size_t kFewestStepsToJudge = 3;

struct Straggler {
  std::string host;
  std::vector<std::string> devices;  // Empty if the host is late as a whole.
  // What a step would gain if it were on time, and any other stragglers with it.
  double lost_ms;
  double step_ms;     // What `lost_ms` is a part of: a step of those that wait for it.
  double late_share;  // Of the shared steps.
  std::optional<Cause> cause;
  std::vector<Cause> differences;
  Moment example;  // A step in which it is as late as usual.
};

// One device's record. Times are means over the shared steps.
struct RankLateness {
  Device device;
  size_t steps;
  double last_share;  // Of the steps, those in which no device waits less.
  double wait_ms;
  double late_ms;  // How much less it waits than the median of the others.
  bool is_straggler;
};

// Waiting that no straggler explains, since the late one differs from step to step.
struct MovingLateness {
  double lost_ms;
  double step_ms;     // As a straggler's.
  size_t late_ranks;  // The hosts, or the devices of one, that are ever the last.
  bool among_hosts;
  Moment example;
  // One of them that causes nearly all of it, though in too few steps to be a straggler.
  struct OccasionalStraggler {
    Device device;
    double late_share;
  };
  std::optional<OccasionalStraggler> occasional;
};

struct Lateness {
  std::vector<Straggler> stragglers;  // The costliest first.
  std::vector<RankLateness> devices;
  std::optional<MovingLateness> moving;
};

// The one that waits least is the one that is late.
Lateness JudgeLateness(std::span<const HostSummary> hosts, std::span<const SyncDomain> domains);

}  // namespace fleetprof
