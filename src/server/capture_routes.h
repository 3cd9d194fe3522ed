// Captures that the page starts, watches and stops.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "capture/routes/own_cluster.h"
#include "server/capture_policy.h"
#include "server/routes.h"

namespace fleetprof {

class CaptureJob;
class CapturePublisher;

// Thread-safe.
class CaptureRoutes {
 public:
  explicit CaptureRoutes(CapturePolicy policy) : policy_(std::move(policy)) {}

  const CapturePolicy& policy() const { return policy_; }
  const std::optional<routes::OwnCluster>& cluster() const { return cluster_; }

  // They refer to this object.
  Routes routes();

  // Ends every window, and waits a while for the traces. No capture starts afterwards.
  void StopAll();

 private:
  absl::StatusOr<Response> Start(Call& call);
  absl::StatusOr<Response> Watch(Call& call);
  absl::StatusOr<Response> ListRunning(Call& call);
  absl::StatusOr<Response> Stop(Call& call);
  std::shared_ptr<CaptureJob> Find(const std::string& id);  // Null unless it ran here.

  const CapturePolicy policy_;
  const std::optional<routes::OwnCluster> cluster_ = routes::OwnCluster::Find();
  std::mutex mutex_;
  bool closed_ = false;
  std::vector<std::shared_ptr<CaptureJob>> jobs_;  // Oldest first.
  std::vector<std::shared_ptr<CapturePublisher>> publishers_;
};

}  // namespace fleetprof
