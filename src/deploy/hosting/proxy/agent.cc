#include "deploy/hosting/proxy/agent.h"

#include <algorithm>
#include <deque>
#include <thread>

#include "base/parallel.h"
#include "deploy/hosting/proxy/proxy_client.h"

namespace fleetprof::hosting {
namespace {

constexpr size_t kRequestsAtOnce = 128;
constexpr size_t kIdsRemembered = 1000;
constexpr size_t kLargestHeldReply = 1 << 20;
constexpr std::chrono::seconds kPauseAfterFailure{3};
constexpr std::chrono::milliseconds kShortestIdlePoll{20};

// The whole reply, or its first kLargestHeldReply bytes.
absl::StatusOr<std::string> StartOf(const ViewerReply& reply) {
  constexpr size_t kStep = 64 << 10;
  std::string start;
  while (start.size() < kLargestHeldReply) {
    const size_t held = start.size();
    start.resize(held + kStep);
    FP_ASSIGN_OR_RETURN(const size_t size, reply.Read(std::span(start).subspan(held)));
    start.resize(held + size);
    if (size == 0) break;
  }
  if (start.empty()) return absl::UnavailableError("the viewer closed the connection");
  return start;
}

absl::Status Forward(ProxyClient& proxy, const std::string& id, std::string_view public_host,
                     const ViewerBehindProxy& viewer) {
  const auto give_up = [&](const absl::Status& cause) {
    proxy.Reply(id, BadGateway(cause)).IgnoreError();
    return cause;
  };
  FP_ASSIGN_OR_RETURN(const std::string visitors, proxy.RequestOf(id));
  const absl::StatusOr<std::string> request = AddressedTo(viewer, public_host, visitors);
  if (!request.ok()) return give_up(request.status());
  const absl::StatusOr<ViewerReply> reply = ViewerReply::To(*request, viewer.address);
  if (!reply.ok()) return give_up(reply.status());
  const absl::StatusOr<std::string> start = StartOf(*reply);
  if (!start.ok()) return give_up(start.status());
  if (start->size() < kLargestHeldReply) return proxy.Reply(id, *start);

  std::string_view unsent = *start;
  return proxy.StreamReply(id, [&](std::span<char> out) -> absl::StatusOr<size_t> {
    if (unsent.empty()) return reply->Read(out);
    const size_t size = unsent.copy(out.data(), out.size());
    unsent.remove_prefix(size);
    return size;
  });
}

}  // namespace

void RunProxyAgent(const ProxyRegistration& registration, const ViewerBehindProxy& viewer,
                   const std::function<void(const absl::Status&)>& on_trouble) {
  ProxyClient proxy(registration);
  Slots slots(kRequestsAtOnce);
  std::deque<std::string> taken;
  for (;;) {
    const auto asked_at = std::chrono::steady_clock::now();
    const absl::StatusOr<std::vector<std::string>> pending = proxy.Pending();
    if (!pending.ok()) {
      on_trouble(pending.status());
      std::this_thread::sleep_for(kPauseAfterFailure);
      continue;
    }
    bool idle = true;
    for (const std::string& id : *pending) {
      if (id.empty() || std::ranges::count(taken, id) > 0) continue;
      idle = false;
      taken.push_back(id);
      if (taken.size() > kIdsRemembered) taken.pop_front();
      slots.lock();
      // This function never returns, so its locals outlive the thread.
      std::thread([&, id] {
        const std::lock_guard slot(slots, std::adopt_lock);
        const absl::Status status = Forward(proxy, id, registration.hostname, viewer);
        if (!status.ok()) on_trouble(status);
      }).detach();
    }
    // A proxy may repeat an id at once for as long as its request is being answered.
    if (idle) std::this_thread::sleep_until(asked_at + kShortestIdlePoll);
  }
}

}  // namespace fleetprof::hosting
