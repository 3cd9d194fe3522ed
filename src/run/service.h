// The profiler service, for all the ranks of this machine.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "base/status.h"
#include "run/roster.h"
#include "run/window_plan.h"
#include "tracer/rpc_server.h"

namespace fleetprof::run {

// Takes one capture at a time, on a thread of its own.
class Service {
 public:
  // A capture's files pass through `trace_folder`, in which it removes what it finds.
  Service(Roster& roster, std::string trace_folder, std::chrono::seconds warm_up);

  absl::Status Listen(const std::string& address);

  // Stops listening, and waits for a capture that is under way. Returns whether a rank has ever
  // ended with the profiler on.
  bool Finish();

 private:
  using Call = std::shared_ptr<tracer::ServerCall>;

  absl::Status Profile(const proto::ProfileRequest& request, const Call& call);
  void Capture(const WindowPlan& plan, const Call& call);

  Roster& roster_;
  const std::string trace_folder_;
  const std::chrono::seconds warm_up_;
  std::atomic<bool> capturing_ = false;
  std::atomic<bool> watcher_has_it_ = false;
  // A person's capture has read the clock, and so is about to ask for a window.
  std::atomic<Clock::time_point> wanted_until_{};
  bool rank_ended_recording_ = false;
  std::jthread capture_;
  std::unique_ptr<tracer::RpcServer> rpc_;  // Last, so that no call comes while the rest goes.
};

}  // namespace fleetprof::run
