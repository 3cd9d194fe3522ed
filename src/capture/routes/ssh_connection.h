// One SSH connection to a VM or a TPU's worker. gcloud makes it, once; forwards and commands are
// then added through ssh's control socket, which takes milliseconds and no more gcloud.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capture/routes/tunnels.h"

namespace fleetprof::routes {

class SshConnection {
 public:
  // `gcloud` must outlive it. Several `hosts` must be workers of one TPU, reached without IAP; one
  // gcloud then logs in to all of them, and only Run may be used.
  static absl::StatusOr<std::shared_ptr<SshConnection>> Open(const Gcloud& gcloud,
                                                             const std::string& zone,
                                                             std::span<const Host> hosts,
                                                             TunnelLimits limits);
  ~SshConnection();
  SshConnection(const SshConnection&) = delete;
  SshConnection& operator=(const SshConnection&) = delete;

  // Forwards a loopback port to each of `targets`, which are as the far end dials them, and asks
  // whether a profiler answers there. A failure's cause is known only if there is one target.
  std::vector<absl::StatusOr<Address>> Reach(std::span<const Address> targets);

  // `failure`, unless the connection has closed.
  absl::Status Explain(const absl::Status& failure);

  // As a RemoteShell, on one of its hosts. Thread-safe.
  absl::StatusOr<std::string> Run(const Host& host, const Words& words, int output_fd) const;

 private:
  SshConnection(const Gcloud& gcloud, std::string folder, bool several, TunnelLimits limits)
      : gcloud_(gcloud), folder_(std::move(folder)), several_(several), limits_(limits) {}

  std::string OnlySocket() const { return folder_ + "/ssh"; }
  std::string SocketOf(const Host& host) const;
  Subprocess ControlCall(const std::string& socket, const Words& words) const;
  absl::StatusOr<std::vector<Address>> Forward(std::span<const Address> targets) const;
  absl::StatusOr<std::vector<absl::Status>> Probe(std::span<const Address> ends);

  const Gcloud& gcloud_;
  const std::string folder_;  // Only this user may enter it.
  const bool several_;
  const TunnelLimits limits_;
  std::optional<TunnelProcess> master_;
  std::chrono::steady_clock::time_point checked_;
  absl::Status closed_;
};

}  // namespace fleetprof::routes
