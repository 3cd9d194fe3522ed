// gcloud's commands for the VMs of viewers, and what their answers mean.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "deploy/hosting/vm.h"
#include "deploy/provider.h"

namespace fleetprof::deploy::compute {

// `xprofiler` finds VMs by the first, and makes their URL from the second.
inline constexpr std::string_view kVersionLabel = "xprofiler_version";
inline constexpr std::string_view kBackendLabel = "tb_backend_id";
// The version of what a VM of ours records in its labels, metadata and guest attributes.
inline constexpr std::string_view kFormatLabel = "fleetprof_format";
// Tells the VM that one `create` made from an older one of the same name.
inline constexpr std::string_view kCreationLabel = "fleetprof_creation";

std::string ProxyUrl(std::string_view backend, const std::string& zone);

// The instances in the JSON of `instances list`. Ours that are up have the status "unknown", until
// they are asked.
absl::StatusOr<std::vector<Instance>> ParseVms(const std::string& json);

class Vms {
 public:
  explicit Vms(const ProviderContext& context);

  // One that Ctrl-C does not stop, for what must not be left half done.
  Vms Uninterruptible() const;

  // The user's extras for that command, if it is the one that they typed. Those that choose an
  // account or a configuration are left out: they go to every call.
  Words ExtrasFor(ProviderContext::Command command) const;

  // `gcloud compute WORDS`.
  Subprocess Call(Words words) const;
  Subprocess SshCall(Words words, const Words& ssh_arguments) const;

  // As Gcloud::Run. Its errors end in the next step, for which a denial needs `permission`.
  absl::StatusOr<std::string> Run(const Subprocess& call, std::string_view permission) const;

  absl::StatusOr<std::vector<Instance>> List(const ListRequest& request) const;

  // Nothing if the VM has yet to report.
  absl::StatusOr<std::optional<hosting::VmReport>> Report(const Instance& vm) const;

  // Shows the command instead in a dry run.
  absl::Status Delete(const std::string& zone, const Words& names) const;

 private:
  Words WithCommonWords(Words words) const;

  ProviderContext context_;
  Gcloud gcloud_;
};

}  // namespace fleetprof::deploy::compute
