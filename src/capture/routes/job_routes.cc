#include "capture/routes/job_routes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "capture/client/failure.h"
#include "capture/probe_hosts.h"
#include "capture/routes/machines.h"
#include "capture/routes/own_cluster.h"
#include "capture/routes/pod_tunnels.h"
#include "capture/routes/pods.h"
#include "capture/routes/remote_file.h"
#include "capture/routes/ssh_tunnels.h"

namespace fleetprof::routes {
namespace {

Address DirectAddress(const Host& host) { return {host.ip, host.address.port}; }

bool ConcernsTheConnection(const absl::Status& failure) {
  const HostFailure kind = FailureOf(failure);
  return kind == HostFailure::kUnreachable || kind == HostFailure::kRefused ||
         kind == HostFailure::kDied;
}

}  // namespace

absl::StatusOr<std::unique_ptr<JobRoutes>> JobRoutes::Find(RouteRequest request, Notice notice) {
  std::unique_ptr<JobRoutes> routes(new JobRoutes(std::move(request), std::move(notice)));
  FP_RETURN_IF_ERROR(routes->List());
  FP_RETURN_IF_ERROR(routes->Dial());
  FP_RETURN_IF_ERROR(routes->CheckCancelled());
  return routes;
}

absl::Status JobRoutes::List() {
  const HostChoice& choice = request_.choice;
  if (request_.kind != HostKind::kPod) {
    const Gcloud gcloud(request_.tools);
    const MachineKind kind = request_.kind == HostKind::kTpu ? MachineKind::kTpu : MachineKind::kVm;
    FP_ASSIGN_OR_RETURN(hosts_, FindMachines(gcloud, request_.zone, kind, choice, notice_));
    tunnels_ = SshTunnels(gcloud, request_.zone, request_.limits);
    return absl::OkStatus();
  }
  const Kubectl kubectl(request_.tools);
  absl::StatusOr<std::vector<Host>> pods = FindPods(PodsThrough(kubectl), choice, notice_);
  const bool needs_kubectl = !request_.tools.context.empty() || !request_.container.empty() ||
                             request_.way == Way::kTunnel;
  if (!absl::IsUnimplemented(pods.status()) || needs_kubectl) {
    tunnels_ = PodTunnels(kubectl, request_.container, request_.limits);
  } else if (const std::optional<OwnCluster> cluster = OwnCluster::Find()) {
    pods = FindPods(cluster->PodsIn(request_.tools.kube_namespace), choice, notice_);
  }
  FP_ASSIGN_OR_RETURN(hosts_, std::move(pods));
  return absl::OkStatus();
}

absl::Status JobRoutes::Dial() {
  const Way way = tunnels_ == nullptr ? Way::kDirect : request_.way;
  std::vector<const Host*> doubtful;
  std::vector<Address> addresses;
  for (const Host& host : hosts_) {
    auto& end = ends_[host.address.ToString()] = DirectAddress(host);
    if (!host.problem.ok()) {
      end = host.problem;
    } else if (way == Way::kTunnel || (way == Way::kAuto && host.ip.empty())) {
      undialled_.push_back(host);
    } else if (way == Way::kAuto) {
      doubtful.push_back(&host);
      addresses.push_back(*end);
    }
  }
  // From outside the network nothing answers, and all of this wait is lost.
  FP_ASSIGN_OR_RETURN(const auto answers, ProbeHosts(addresses, request_.limits.answer * 2 / 5));
  const bool inside = std::ranges::any_of(answers, &absl::Status::ok);
  for (size_t i = 0; i < answers.size(); ++i) {
    // Outside, a refusal comes from some other machine. Inside, a tunnel would be refused too.
    const bool refused = inside && FailureOf(answers[i]) == HostFailure::kRefused;
    if (!answers[i].ok() && !refused) undialled_.push_back(*doubtful[i]);
  }
  return absl::OkStatus();
}

absl::Status JobRoutes::OpenTunnels() {
  if (undialled_.empty()) return absl::OkStatus();
  notice_(fmt::format("Opening {} to {}.",
                      request_.kind == HostKind::kPod ? "port forwards" : "SSH tunnels",
                      CountOf(undialled_.size(), "host")));
  const std::vector<absl::StatusOr<Address>> ends = tunnels_->Open(undialled_);
  for (size_t i = 0; i < ends.size(); ++i) ends_[undialled_[i].address.ToString()] = ends[i];
  return CheckCancelled();
}

absl::Status JobRoutes::CheckCancelled() const {
  const auto& cancelled = request_.tools.cancelled;
  return cancelled && cancelled() ? absl::CancelledError("interrupted") : absl::OkStatus();
}

void JobRoutes::ApplyTo(CapturePlan& plan) {
  plan.hosts.clear();
  for (const Host& host : hosts_) {
    plan.hosts.push_back(host.address);
    if (ends_.at(host.address.ToString()).ok()) reachable_.push_back(host);
  }
  plan.resolver = [this](const std::string& address) -> absl::StatusOr<std::string> {
    FP_ASSIGN_OR_RETURN(const Address end, ends_.at(address));
    return end.ToString();
  };
  if (tunnels_ == nullptr) return;
  plan.explain = [this](const Address& address, const absl::Status& failure) {
    return ConcernsTheConnection(failure) ? tunnels_->Explain(HostAt(address), failure) : failure;
  };
  plan.fetch = [this](const Address& address, const std::string& path) {
    return Fetch(HostAt(address), path);
  };
}

const Host& JobRoutes::HostAt(const Address& address) const {
  return *std::ranges::find(hosts_, address, &Host::address);
}

absl::StatusOr<SharedBytes> JobRoutes::Fetch(const Host& host, const std::string& path) {
  const absl::StatusOr<RemoteShell> shell = tunnels_->ShellOn(host, reachable_);
  absl::StatusOr<SharedBytes> trace = shell.ok() ? ReadRemoteFile(*shell, path) : shell.status();
  if (!trace.ok()) {
    return HostError(HostFailure::kNotFetched,
                     fmt::format("the server wrote its trace to {}, which could not be fetched: {}",
                                 path, MessageOf(trace.status())));
  }
  const absl::Status removed = RemoveRemoteFile(*shell, path, IsLastOnItsDisk(host, path));
  if (!removed.ok()) {
    notice_(fmt::format("{}: a copy of its trace remains there at {} ({})", host.address.host, path,
                        MessageOf(removed)));
  }
  if (trace->size() > 0) return trace;
  return absl::DataLossError(fmt::format(
      "the server wrote 0 bytes to {}: that disk is full, or the trace passed 2 GiB", path));
}

// Another server of the machine may have made the folder and not yet written to it.
bool JobRoutes::IsLastOnItsDisk(const Host& host, const std::string& path) {
  const auto servers = std::ranges::count_if(
      reachable_, [&](const Host& other) { return other.address.host == host.address.host; });
  const std::lock_guard lock(mutex_);
  return ++fetched_[host.address.host + path.substr(0, path.rfind('/'))] % servers == 0;
}

}  // namespace fleetprof::routes
