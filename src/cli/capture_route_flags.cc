#include "cli/capture_route_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "cli/flag_values.h"

namespace fleetprof::cli {
namespace {

using routes::HostKind;
using routes::Way;

void NoteUnused(GivenFlags flags, std::string_view why, Progress& progress) {
  for (const auto& [name, given] : flags) {
    if (given) progress.PrintLine(fmt::format("{} has no effect {}.", name, why));
  }
}

FlagParser AbsolutePath(std::string* out) {
  return [out](const std::string& text) {
    *out = text;
    return text.starts_with('/') ? absl::OkStatus()
                                 : absl::InvalidArgumentError("it must start with /");
  };
}

}  // namespace

std::vector<Flag> RouteFlags::Flags() {
  std::vector<Flag> flags = {
      {"-z,--zone", "ZONE", "Hosts are the names of TPUs or VMs in this zone", &zone_},
      {"--non-tpu-vm", "", "They are ordinary VMs", &non_tpu_vm_},
      {"-o,--orchestrator", "gce|gke", "With gke, hosts are the names of pods, in any cluster",
       OneOf({"gce", "gke"}, &orchestrator_)},
      {"--selector", "LABELS", "Also the pods, TPUs or VMs with these labels: app=train",
       &selector_},
      {"--sample", "N", "Capture only this many hosts, evenly spaced",
       IntegerIn(1, 1'000'000, &sample_)},
      {"--route", "auto|direct|tunnel", "auto (default) tunnels what cannot be dialled",
       OneOf({"auto", "direct", "tunnel"}, &way_)},
      {"--tunnel-timeout", "TIME", "Start without a tunnel that takes longer (default 2m)",
       PositiveDuration(&tunnel_timeout_)},
      {"--host-directory", "DIR", "Where TensorFlow and PyTorch write traces (default /tmp)",
       AbsolutePath(&host_directory_)},
      {"--container", "NAME", "The pod's container that they are fetched from", &container_},
      tools_.Namespace(),
      tools_.Context(),
      tools_.Project(),
      tools_.TunnelThroughIap(),
      tools_.InternalIp(),
      tools_.UseSshProxy(),
      tools_.Verbose(),
      {"--in-cluster", "", "Capture from a Job beside the pods, as above 32 that need a tunnel",
       &in_cluster_},
  };
  std::ranges::move(job_.Flags("the pods'"), std::back_inserter(flags));
  return flags;
}

bool RouteFlags::InKubernetes() const {
  if (!orchestrator_.empty()) return orchestrator_ == "gke";
  return zone_.empty() && !non_tpu_vm_ && (!selector_.empty() || !RefuseKubernetesFlags().ok());
}

absl::Status RouteFlags::RefuseKubernetesFlags() const {
  FP_RETURN_IF_ERROR(tools_.RefuseKubectlFlags("so add -o gke"));
  FP_RETURN_IF_ERROR(job_.Refuse("so add -o gke"));
  return RefuseGiven({{"--container", !container_.empty()}, {"--in-cluster", in_cluster_}},
                     "is for pods, so add -o gke");
}

absl::Status RouteFlags::CheckForJob() const {
  return RefuseGiven({{"--route tunnel", way_ == "tunnel"},
                      {"--tunnel-timeout", tunnel_timeout_.count() > 0},
                      {"--host-directory", !host_directory_.empty()},
                      {"--container", !container_.empty()}},
                     "is not for a Job, which dials the pods and fetches nothing from their disks");
}

absl::Status RouteFlags::Check(const std::vector<Address>& hosts) const {
  if (!InKubernetes()) FP_RETURN_IF_ERROR(RefuseKubernetesFlags());
  if (!InKubernetes() && zone_.empty()) {
    FP_RETURN_IF_ERROR(tools_.RefuseGcloudFlags("so add -z ZONE"));
    FP_RETURN_IF_ERROR(RefuseGiven(
        {{"-o gce", !orchestrator_.empty()}, {"--non-tpu-vm", non_tpu_vm_}}, "needs -z ZONE"));
    FP_RETURN_IF_ERROR(RefuseGiven({{"--route", !way_.empty()},
                                    {"--tunnel-timeout", tunnel_timeout_.count() > 0},
                                    {"--host-directory", !host_directory_.empty()}},
                                   "needs -z ZONE or -o gke"));
  }
  if (hosts.empty() && selector_.empty()) {
    return absl::InvalidArgumentError(
        ByName() ? "no host to capture: give -n NAME or --selector LABELS"
                 : "no host to capture: give -n HOST or --hosts-file FILE");
  }
  for (const Address& host : hosts) {
    if (!ByName() || !host.IsNumeric()) continue;
    return absl::InvalidArgumentError(fmt::format(
        "{} is an address, and these flags ask for the name of {}. To dial it, give only -n",
        host.host, InKubernetes() ? "a pod" : "a TPU or VM"));
  }
  return absl::OkStatus();
}

routes::RouteRequest RouteFlags::Request(const CapturePlan& plan, int port,
                                         Progress& progress) const {
  routes::RouteRequest request{
      .kind = non_tpu_vm_ ? HostKind::kVm : HostKind::kTpu,
      .choice = {.names = plan.hosts, .selector = selector_, .port = port, .sample = sample_},
      .zone = zone_,
      .container = container_,
      .tools = tools_.Options(progress),
      .limits = {.answer = plan.connect_timeout, .command = plan.timeout}};
  if (way_ == "direct" || in_cluster_) request.way = Way::kDirect;
  if (way_ == "tunnel") request.way = Way::kTunnel;
  if (tunnel_timeout_.count() > 0) request.limits.open = tunnel_timeout_;
  if (InKubernetes()) {
    request.kind = HostKind::kPod;
    const ToolOptions& tools = request.tools;
    NoteUnused({{"-z", !zone_.empty()},
                {"--project", !tools.project.empty()},
                {"--non-tpu-vm", non_tpu_vm_},
                {"-u", tools.use_ssh_proxy},
                {"--tunnel-through-iap", tools.tunnel_through_iap},
                {"--internal-ip", tools.internal_ip}},
               "on pods: kubectl's context says where they are", progress);
  }
  return request;
}

}  // namespace fleetprof::cli
