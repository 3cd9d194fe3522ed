#include "capture/routes/pod_tunnels.h"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <mutex>
#include <optional>

#include "base/parallel.h"

namespace fleetprof::routes {
namespace {

using namespace std::chrono_literals;

// The port in "Forwarding from 127.0.0.1:PORT -> 9012", or 0 until that line is whole.
int ForwardedPort(std::string_view output) {
  constexpr std::string_view kStart = "Forwarding from 127.0.0.1:";
  const size_t start = output.find(kStart);
  if (start == std::string_view::npos || output.find('\n', start) == std::string_view::npos) {
    return 0;
  }
  int port = 0;
  std::from_chars(output.begin() + start + kStart.size(), output.end(), port);
  return port;
}

// No connection is made to try a tunnel out: kubectl quits when a runtime reports that one was
// reset.
class PortForwards final : public Tunnels {
 public:
  PortForwards(Kubectl kubectl, std::string container, TunnelLimits limits)
      : kubectl_(std::move(kubectl)), container_(std::move(container)), limits_(limits) {}

  std::vector<absl::StatusOr<Address>> Open(std::span<const Host> hosts) override {
    std::vector<absl::StatusOr<Address>> ends(hosts.size());
    ConcurrentFor(hosts.size(), kTunnelsOpenedAtOnce, [&](size_t i) { ends[i] = Open(hosts[i]); });
    return ends;
  }

  absl::Status Explain(const Host& host, const absl::Status& failure) override {
    const auto tunnel = tunnels_.find(host.address);
    if (tunnel == tunnels_.end()) return failure;
    // kubectl may close the connection before it says why. Hosts that fail together wait together.
    const auto now = std::chrono::steady_clock::now();
    if (now > patience_ends_ + kPatience) patience_ends_ = now + kPatience;
    return tunnel->second.Explain(failure, patience_ends_);
  }

  absl::StatusOr<RemoteShell> ShellOn(const Host& host, std::span<const Host>) override {
    return RemoteShell([this, pod = host.resource](const Words& words, int output_fd) {
      Words all = {"exec", "pod/" + pod};
      if (!container_.empty()) all.push_back("--container=" + container_);
      all.emplace_back("--");
      all.insert(all.end(), words.begin(), words.end());
      Subprocess call = kubectl_.Call(all);
      call.output_fd = output_fd;
      call.timeout = limits_.command;
      return kubectl_.Run(call);
    });
  }

 private:
  static constexpr auto kPatience = 2s;

  absl::StatusOr<Address> Open(const Host& host) {
    const Subprocess call =
        kubectl_.Call({"port-forward", "--address=127.0.0.1", "pod/" + host.resource,
                       fmt::format(":{}", host.address.port)});
    int port = 0;
    const auto is_up = [&](const SubprocessResult& said) {
      port = ForwardedPort(said.out);
      return port != 0;
    };
    FP_ASSIGN_OR_RETURN(TunnelProcess tunnel,
                        TunnelProcess::Start(kubectl_, call, limits_.open, is_up));
    const std::lock_guard lock(mutex_);
    tunnels_.emplace(host.address, std::move(tunnel));
    return Address{"127.0.0.1", port};
  }

  const Kubectl kubectl_;
  const std::string container_;
  const TunnelLimits limits_;
  std::mutex mutex_;
  std::map<Address, TunnelProcess> tunnels_;
  std::chrono::steady_clock::time_point patience_ends_;
};

}  // namespace

std::unique_ptr<Tunnels> PodTunnels(Kubectl kubectl, std::string container, TunnelLimits limits) {
  return std::make_unique<PortForwards>(std::move(kubectl), std::move(container), limits);
}

}  // namespace fleetprof::routes
