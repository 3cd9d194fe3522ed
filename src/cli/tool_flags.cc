#include "cli/tool_flags.h"

#include <fmt/core.h>

namespace fleetprof::cli {

absl::Status RefuseGiven(GivenFlags flags, std::string_view why) {
  for (const auto& [name, given] : flags) {
    if (given) return absl::InvalidArgumentError(fmt::format("{} {}", name, why));
  }
  return absl::OkStatus();
}

Flag ToolFlags::Project() {
  return {"--project", "ID", "The Google Cloud project (default gcloud's)", &options_.project};
}

Flag ToolFlags::TunnelThroughIap() {
  return {"--tunnel-through-iap", "", "Reach SSH through Identity-Aware Proxy",
          &options_.tunnel_through_iap};
}

Flag ToolFlags::InternalIp() {
  return {"--internal-ip", "", "Reach SSH at the internal address", &options_.internal_ip};
}

Flag ToolFlags::UseSshProxy() {
  return {"-u,--use-ssh-proxy", "", "Reach SSH through corp-ssh-helper", &options_.use_ssh_proxy};
}

Flag ToolFlags::Context() {
  return {"--context", "NAME", "The kubectl context (default the current one)", &options_.context};
}

Flag ToolFlags::Namespace() {
  return {"--namespace", "NAME", "The Kubernetes namespace", &options_.kube_namespace};
}

Flag ToolFlags::Verbose() {
  return {"-v,--verbose", "", "Print each gcloud and kubectl call, and its output", &verbose_};
}

absl::Status ToolFlags::RefuseGcloudFlags(std::string_view remedy) const {
  return RefuseGiven({{"--project", !options_.project.empty()},
                      {"--tunnel-through-iap", options_.tunnel_through_iap},
                      {"--internal-ip", options_.internal_ip},
                      {"--use-ssh-proxy", options_.use_ssh_proxy}},
                     fmt::format("is for gcloud, {}", remedy));
}

absl::Status ToolFlags::RefuseKubectlFlags(std::string_view remedy) const {
  return RefuseGiven(
      {{"--context", !options_.context.empty()}, {"--namespace", !options_.kube_namespace.empty()}},
      fmt::format("is for kubectl, {}", remedy));
}

ToolOptions ToolFlags::Options(Progress& progress) const {
  ToolOptions options = options_;
  if (verbose_) options.trace = [&progress](const std::string& text) { progress.PrintLine(text); };
  return options;
}

}  // namespace fleetprof::cli
