// Ways to hosts that this machine cannot dial.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "capture/cloud/tools.h"
#include "capture/routes/host.h"

namespace fleetprof::routes {

// Each takes a process or several, of tens of megabytes.
inline constexpr size_t kMostTunnels = 32;
// More would only compete for this machine's cores, and time out together.
inline constexpr size_t kTunnelsOpenedAtOnce = 8;

struct TunnelLimits {
  std::chrono::milliseconds open = std::chrono::minutes(2);
  std::chrono::milliseconds answer = std::chrono::seconds(5);  // For a server, through a tunnel.
  std::chrono::milliseconds command = std::chrono::minutes(10);
};

// Runs a program on one host, and returns what it printed unless `output_fd` takes that.
using RemoteShell = std::function<absl::StatusOr<std::string>(const Words& words, int output_fd)>;

// They close with this object, or with this process. FailureOf classifies the errors of a host.
class Tunnels {
 public:
  virtual ~Tunnels() = default;

  // Returns once each host's tunnel is up or has failed: where on this machine each one ends.
  virtual std::vector<absl::StatusOr<Address>> Open(std::span<const Host> hosts) = 0;

  // A host's failure as its tunnel saw it, or else `failure` itself.
  virtual absl::Status Explain(const Host& host, const absl::Status& failure) = 0;

  // For any host, whether it has a tunnel or not. `job` is all that may soon want one too.
  // Thread-safe once Open has returned.
  virtual absl::StatusOr<RemoteShell> ShellOn(const Host& host, std::span<const Host> job) = 0;
};

// The child program that holds a tunnel open. One thread may use it at a time.
class TunnelProcess {
 public:
  // Returns once `is_up` says so, given what the child has printed. CANCELLED, or kNoTunnel.
  static absl::StatusOr<TunnelProcess> Start(
      const Tool& tool, const Subprocess& call, std::chrono::milliseconds timeout,
      const std::function<bool(const SubprocessResult&)>& is_up);

  // Takes its output for a moment, so that it does not block. Returns whether it has ended.
  bool Drain();

  // Why a connection through it failed, from what it has said since the last such question; or
  // `failure`, if it says nothing by `deadline`. Its last words stand for all later questions.
  absl::Status Explain(const absl::Status& failure, std::chrono::steady_clock::time_point deadline);

  // What it has said on standard error, which is then forgotten.
  std::string TakeComplaint();

 private:
  TunnelProcess(const Tool& tool, Subprocess call) : tool_(&tool), call_(std::move(call)) {}

  const Tool* tool_;
  Subprocess call_;
  std::unique_ptr<ChildProcess> child_;
  absl::Status ending_;
};

}  // namespace fleetprof::routes
