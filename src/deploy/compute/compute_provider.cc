#include "deploy/compute/compute_provider.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "deploy/compute/creation.h"
#include "deploy/compute/vms.h"

namespace fleetprof::deploy {
namespace {

using Verb = ProviderContext::Command;
using State = hosting::VmReport::State;

constexpr size_t kCallsAtOnce = 8;

class ComputeProvider final : public Provider {
 public:
  explicit ComputeProvider(ProviderContext context)
      : context_(std::move(context)), vms_(context_) {}

  absl::StatusOr<std::vector<Instance>> List(const ListRequest& request) override {
    context_.progress->Update("Listing the VMs");
    FP_ASSIGN_OR_RETURN(std::vector<Instance> found, vms_.List(request));
    std::erase_if(found, [&](const Instance& each) { return !request.Takes(each); });
    ConcurrentFor(found.size(), kCallsAtOnce, [&](size_t i) {
      if (!found[i].made_by_xprofiler && found[i].status == "unknown") AskHealth(found[i]);
    });
    if (context_.interrupted()) return absl::CancelledError("interrupted");
    return found;
  }

  absl::Status Check(const CreateRequest& request) override {
    return compute::CheckVmRequest(request);
  }

  absl::StatusOr<Instance> Create(const CreateRequest& request) override {
    return compute::CreateVm(context_, request);
  }

  absl::StatusOr<TunnelCommand> Forward(const Instance& instance,
                                        const ConnectRequest& request) override {
    if (instance.status == "stopped" || instance.status == "suspended") {
      const std::string verb = instance.status == "stopped" ? "start" : "resume";
      const Subprocess wake =
          vms_.Call({"instances", verb, instance.name, "--zone=" + instance.zone});
      return absl::FailedPreconditionError(fmt::format(
          "{} is {}. Run `{}` first", instance.name, instance.status, CommandText(wake.arguments)));
    }
    Words words = {"ssh", instance.name, "--zone=" + instance.zone};
    std::ranges::copy(vms_.ExtrasFor(Verb::kConnect), std::back_inserter(words));
    const std::string forward = fmt::format("127.0.0.1:{}:127.0.0.1:{}", request.port,
                                            request.host_port.value_or(hosting::kVmViewerPort));
    // Through a shared connection of the user's, the port would outlive this ssh.
    return TunnelCommand{
        .command = vms_.SshCall(std::move(words),
                                {"-N", "-L", forward, "-o", "ExitOnForwardFailure=yes", "-o",
                                 "ServerAliveInterval=30", "-o", "ControlPath=none"}),
        .remedy =
            "If port 22 is closed or the VM has no external address, try "
            "--tunnel-through-iap or --internal-ip. A key with a passphrase needs ssh-add"};
  }

  absl::Status Delete(std::span<const Instance> instances) override {
    std::map<std::string, Words> names_by_zone;
    for (const Instance& each : instances) names_by_zone[each.zone].push_back(each.name);
    for (const auto& [zone, names] : names_by_zone) {
      const absl::Status deleted = vms_.Delete(zone, names);
      if (absl::IsCancelled(deleted) || absl::IsDeadlineExceeded(deleted)) {
        return {deleted.code(), MessageOf(deleted) +
                                    ". Google may finish the deletion even so: "
                                    "`fleetprof list` shows what is left"};
      }
      FP_RETURN_IF_ERROR(WithContext("not all were deleted", deleted));
    }
    return absl::OkStatus();
  }

 private:
  void AskHealth(Instance& vm) const {
    const auto report = vms_.Report(vm);
    if (!report.ok()) {
      if (absl::IsCancelled(report.status())) return;
      return context_.progress->PrintLine(
          fmt::format("Cannot ask {} how it is: {}", vm.name, MessageOf(report.status())));
    }
    const hosting::VmReport known = report->value_or(hosting::VmReport());
    vm.url = known.url;
    vm.status = known.state == State::kReady ? "running" : "starting";
    if (known.state != State::kFailed) return;
    vm.status = "failed";
    context_.progress->PrintLine(fmt::format("{} has failed: {}", vm.name, known.message));
  }

  const ProviderContext context_;
  const compute::Vms vms_;
};

}  // namespace

std::unique_ptr<Provider> MakeComputeProvider(ProviderContext context) {
  return std::make_unique<ComputeProvider>(std::move(context));
}

}  // namespace fleetprof::deploy
