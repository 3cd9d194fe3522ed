#include "watch/hosts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace fleetprof::watch {
namespace {

using namespace std::chrono_literals;

// A listing finds hosts that have joined.
constexpr auto kListEvery = 1min;
// Nothing reads what a tunnel's process prints, so it would block in the end.
constexpr auto kReopenTunnelsEvery = 15min;

bool AreSame(const routes::Host& a, const routes::Host& b) {
  return a.address == b.address && a.ip == b.ip && a.problem == b.problem;
}

}  // namespace

absl::Status NamedHosts::List(bool may_keep_routes) {
  listed_ = Clock::now();
  FP_ASSIGN_OR_RETURN(std::unique_ptr<routes::JobRoutes> found,
                      routes::JobRoutes::Find(request_, notice_));
  // Opening tunnels takes seconds for each.
  if (may_keep_routes && std::ranges::equal(found->hosts(), routes_->hosts(), AreSame))
    return absl::OkStatus();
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
  opened_ = Clock::now();
  routed_ = {};
  routes_->ApplyTo(routed_);
  return absl::OkStatus();
}

absl::Status NamedHosts::ApplyTo(CapturePlan& plan, Doubt doubt) {
  const Clock::time_point now = Clock::now();
  if (routes_ == nullptr || doubt != Doubt::kNone || now - listed_ > kListEvery) {
    const absl::Status listed = List(routes_ != nullptr && doubt != Doubt::kSomeFailed &&
                                     now - opened_ < kReopenTunnelsEvery);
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
