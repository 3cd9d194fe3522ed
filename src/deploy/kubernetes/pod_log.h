// Relays what a Job's pod prints, each line once.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "deploy/kubernetes/job.h"

namespace fleetprof::deploy::kubernetes {

class PodLog {
 public:
  // `cluster` and `console` must outlive it.
  PodLog(const Cluster& cluster, const JobConsole& console, std::string pod)
      : cluster_(cluster), console_(console), pod_(std::move(pod)) {}

  // Relays for at most `wait`, and says whether the stream has ended. The next call then opens
  // another, which goes on from there.
  absl::StatusOr<bool> Relay(std::chrono::milliseconds wait);

  // Known once the last line has come.
  std::optional<int> exit_status() const { return exit_status_; }
  bool tells_of_refusal() const { return tells_of_refusal_; }

 private:
  void Take(std::string_view line);

  const Cluster& cluster_;
  const JobConsole& console_;
  const std::string pod_;
  std::unique_ptr<ChildProcess> stream_;
  size_t lines_read_ = 0;  // From this stream.
  size_t lines_relayed_ = 0;
  std::optional<int> exit_status_;
  bool tells_of_refusal_ = false;
};

}  // namespace fleetprof::deploy::kubernetes
