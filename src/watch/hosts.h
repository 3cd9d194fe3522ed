// The hosts that a watcher follows, and the ways to them.
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "capture/routes/job_routes.h"

namespace fleetprof::watch {

// Pods, VMs and TPUs are listed again from time to time, since they restart and move.
class NamedHosts {
 public:
  // What the last window showed: that the listing lacks some hosts, or that some of it failed.
  enum class Doubt { kNone, kSomeAreAwaited, kSomeFailed };

  NamedHosts(routes::RouteRequest request, routes::Notice notice)
      : request_(std::move(request)), notice_(std::move(notice)) {}

  // Sets the plan's hosts, which hold until the next call. If they cannot be listed again, those of
  // the last listing stay. NOT_FOUND if a selector matches none.
  absl::Status ApplyTo(CapturePlan& plan, Doubt doubt);

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status List(bool may_keep_routes);

  const routes::RouteRequest request_;
  const routes::Notice notice_;
  std::unique_ptr<routes::JobRoutes> routes_;
  CapturePlan routed_;
  Clock::time_point listed_;
  Clock::time_point opened_;
};

}  // namespace fleetprof::watch
