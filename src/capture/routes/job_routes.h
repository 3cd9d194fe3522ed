// From the names or labels of a job's pods, VMs or TPUs to a capture's connections.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "capture/capture.h"
#include "capture/routes/host.h"
#include "capture/routes/tunnels.h"

namespace fleetprof::routes {

enum class HostKind { kTpu, kVm, kPod };
enum class Way { kAuto, kDirect, kTunnel };

struct RouteRequest {
  HostKind kind = HostKind::kTpu;
  HostChoice choice;
  std::string zone;       // Of TPUs and VMs.
  std::string container;  // Of pods: where a file is fetched from. Empty for the default one.
  Way way = Way::kAuto;
  ToolOptions tools;
  TunnelLimits limits;
};

// Call Find, OpenTunnels and ApplyTo, in that order. Tunnels close with this object.
class JobRoutes {
 public:
  // Lists the hosts, and sees which of them this machine can dial. In a pod that has no kubectl it
  // asks the cluster itself, and dials all. `notice` is called from any thread.
  static absl::StatusOr<std::unique_ptr<JobRoutes>> Find(RouteRequest request, Notice notice);

  const std::vector<Host>& hosts() const { return hosts_; }

  // How many hosts can be reached only through a tunnel.
  size_t undialled() const { return undialled_.size(); }

  // Returns once each tunnel is up, or has failed and so failed its host. Fails only if cancelled.
  absl::Status OpenTunnels();

  // Sets the plan's hosts and the ways to them. The plan then refers to this object.
  void ApplyTo(CapturePlan& plan);

 private:
  JobRoutes(RouteRequest request, Notice notice)
      : request_(std::move(request)), notice_(std::move(notice)) {}

  absl::Status List();
  absl::Status Dial();
  absl::Status CheckCancelled() const;
  const Host& HostAt(const Address& address) const;
  absl::StatusOr<SharedBytes> Fetch(const Host& host, const std::string& path);
  bool IsLastOnItsDisk(const Host& host, const std::string& path);

  const RouteRequest request_;
  const Notice notice_;
  std::vector<Host> hosts_;
  std::vector<Host> undialled_;
  std::vector<Host> reachable_;
  std::map<std::string, absl::StatusOr<Address>> ends_;  // What to dial, by the host's address.
  std::unique_ptr<Tunnels> tunnels_;                     // Null in a pod that has no kubectl.
  std::mutex mutex_;
  std::map<std::string, int> fetched_;  // Files, by machine and folder.
};

}  // namespace fleetprof::routes
