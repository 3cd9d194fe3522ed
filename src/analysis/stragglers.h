// Which hosts keep the others waiting, what that costs, and why.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/waiting.h"

namespace fleetprof {

// With fewer shared steps than this, no host can be called consistently late.
inline constexpr size_t kFewestStepsToJudge = 3;

struct Cause {
  std::string name;
  // How much longer it takes, a step, than on the hosts that are on time.
  double excess_ms = 0;
};

struct Straggler {
  std::string host;
  // What a step would gain if the host were on time, and any other stragglers with it.
  double lost_ms;
  double late_share;  // Of the shared steps.
  std::optional<Cause> cause;
  // A step in which it is as late as usual, on the session's clock.
  double example_begin;
  double example_end;
};

// The host that waits least is the one that is late. The costliest comes first.
std::vector<Straggler> FindStragglers(std::span<const HostSummary> hosts, const Waiting& waiting);

}  // namespace fleetprof
