#include "watch/hosts.h"

#include <fmt/core.h>

#include "base/text.h"

namespace fleetprof::watch {
namespace {

using namespace std::chrono_literals;

// A listing finds hosts that have joined. Opening tunnels again takes seconds for each.
constexpr auto kListEvery = 1min;
constexpr auto kReopenTunnelsEvery = 15min;

}  // namespace

absl::Status NamedHosts::List() {
  listed_ = Clock::now();
  FP_ASSIGN_OR_RETURN(std::unique_ptr<routes::JobRoutes> found,
                      routes::JobRoutes::Find(request_, notice_));
  if (request_.kind == routes::HostKind::kPod && request_.way == routes::Way::kAuto &&
      found->undialled() > routes::kMostTunnels) {
    return absl::FailedPreconditionError(fmt::format(
        "{} cannot be dialled from here, and each would take a kubectl process of its own. Add "
        "--in-cluster, take fewer with --sample {}, or add --route tunnel",
        CountOf(found->undialled(), "pod"), routes::kMostTunnels));
  }
  routes_.reset();
  FP_RETURN_IF_ERROR(found->OpenTunnels());
  routes_ = std::move(found);
  routed_ = {};
  routes_->ApplyTo(routed_);
  return absl::OkStatus();
}

absl::Status NamedHosts::ApplyTo(CapturePlan& plan, bool some_were_missing) {
  if (routes_ == nullptr || some_were_missing ||
      Clock::now() - listed_ > (routes_->undialled() > 0 ? kReopenTunnelsEvery : kListEvery)) {
    const absl::Status listed = List();
    if (absl::IsNotFound(listed)) routes_.reset();
    if (routes_ == nullptr) return listed;
    if (!listed.ok()) notice_("The hosts could not be listed again: " + MessageOf(listed));
  }
  plan.hosts = routed_.hosts;
  plan.resolver = routed_.resolver;
  plan.explain = routed_.explain;
  plan.fetch = routed_.fetch;
  return absl::OkStatus();
}

}  // namespace fleetprof::watch
