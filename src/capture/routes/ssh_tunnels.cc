#include "capture/routes/ssh_tunnels.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "capture/client/failure.h"
#include "capture/routes/ssh_connection.h"

namespace fleetprof::routes {
namespace {

using Connection = std::shared_ptr<SshConnection>;
using Ends = std::vector<absl::StatusOr<Address>>;

// One host may be down. When two refuse, the fault is with the account or the route.
constexpr size_t kGatewaysToTry = 2;

class Gateways final : public Tunnels {
 public:
  Gateways(Gcloud gcloud, std::string zone, TunnelLimits limits)
      : gcloud_(std::move(gcloud)), zone_(std::move(zone)), limits_(limits) {}

  Ends Open(std::span<const Host> hosts) override {
    // A machine may have several servers, and they share its connection.
    std::map<std::string, std::vector<size_t>> waiting;
    Ends ends(hosts.size());
    for (const size_t i : ThroughGateway(hosts, ends)) waiting[hosts[i].address.host].push_back(i);
    std::vector<std::vector<size_t>> machines;
    for (auto& [name, servers] : waiting) machines.push_back(std::move(servers));
    ConcurrentFor(machines.size(), kTunnelsOpenedAtOnce, [&](size_t machine) {
      const absl::StatusOr<Connection> own = Connect(hosts[machines[machine].front()]);
      for (const size_t i : machines[machine]) {
        ends[i] = own.ok() ? ReachOwnServer(*own, hosts[i]) : own.status();
      }
    });
    return ends;
  }

  absl::Status Explain(const Host& host, const absl::Status& failure) override {
    const auto carrier = carriers_.find(host.address);
    return carrier == carriers_.end() ? failure : carrier->second->Explain(failure);
  }

  absl::StatusOr<RemoteShell> ShellOn(const Host& host, std::span<const Host> job) override {
    const auto held = connections_.find(host.address.host);
    Connection connection = held != connections_.end() ? held->second : LoginToSlice(host, job);
    if (connection == nullptr) {
      FP_ASSIGN_OR_RETURN(connection, SshConnection::Open(gcloud_, zone_, {&host, 1}, limits_));
    }
    return RemoteShell(std::bind_front(&SshConnection::Run, connection, host));
  }

 private:
  struct Slice {
    std::vector<Host> workers;  // Those that have no connection of their own.
    size_t servers_left = 0;
    std::once_flag opening;
    Connection connection;
  };

  std::shared_ptr<Slice> NewSlice(const std::string& tpu, std::span<const Host> job) const {
    auto slice = std::make_shared<Slice>();
    for (const Host& host : job) {
      if (host.resource != tpu || connections_.contains(host.address.host)) continue;
      ++slice->servers_left;
      if (std::ranges::count(slice->workers, host.worker, &Host::worker) == 0) {
        slice->workers.push_back(host);
      }
    }
    return slice;
  }

  // One gcloud for all workers of the host's TPU, kept until each has asked. Null if that fails, or
  // saves nothing: under IAP, ssh starts a gcloud for each worker anyway.
  Connection LoginToSlice(const Host& host, std::span<const Host> job) {
    if (!host.worker || gcloud_.options().tunnel_through_iap) return nullptr;
    std::unique_lock lock(mutex_);
    if (!slices_.contains(host.resource)) {
      if (slices_.size() == kMostTunnels) return nullptr;
      slices_[host.resource] = NewSlice(host.resource, job);
    }
    const std::shared_ptr<Slice> slice = slices_[host.resource];
    if (--slice->servers_left == 0) slices_.erase(host.resource);
    lock.unlock();
    if (slice->workers.size() == 1) return nullptr;
    std::call_once(slice->opening, [&] {
      slice->connection =
          SshConnection::Open(gcloud_, zone_, slice->workers, limits_).value_or(nullptr);
    });
    return slice->connection;
  }

  absl::StatusOr<Connection> Connect(const Host& host) {
    FP_ASSIGN_OR_RETURN(Connection connection,
                        SshConnection::Open(gcloud_, zone_, {&host, 1}, limits_));
    const std::lock_guard lock(mutex_);
    return connections_[host.address.host] = std::move(connection);
  }

  absl::StatusOr<Address> ReachOwnServer(const Connection& connection, const Host& host) {
    const Address server{"localhost", host.address.port};
    absl::StatusOr<Address> end = connection->Reach({&server, 1})[0];
    const std::lock_guard lock(mutex_);
    if (end.ok()) carriers_[host.address] = connection;
    return end;
  }

  // Gives hosts their ends, and returns those that are left to try a connection of their own.
  std::vector<size_t> ThroughGateway(std::span<const Host> hosts, Ends& ends) {
    std::vector<size_t> left(hosts.size());
    std::iota(left.begin(), left.end(), 0);
    for (size_t tries = 1; !left.empty(); ++tries) {
      const Host& candidate = hosts[left.front()];
      const absl::StatusOr<Connection> gateway = Connect(candidate);
      std::erase_if(left, [&](size_t i) {
        if (hosts[i].address.host != candidate.address.host) return false;
        ends[i] = gateway.ok() ? ReachOwnServer(*gateway, hosts[i]) : gateway.status();
        return true;
      });
      if (gateway.ok()) return ReachPeers(*gateway, candidate, hosts, left, ends);
      if (tries < kGatewaysToTry) continue;
      for (const size_t i : std::exchange(left, {})) {
        ends[i] = HostError(HostFailure::kNoTunnel, "not tried, since SSH failed for two hosts");
      }
    }
    return {};
  }

  std::vector<size_t> ReachPeers(const Connection& gateway, const Host& gateway_host,
                                 std::span<const Host> hosts, std::vector<size_t> left,
                                 Ends& ends) {
    std::vector<size_t> peers;
    std::vector<Address> targets;
    for (const size_t i : left) {
      // In another network, the same address is another machine.
      if (hosts[i].network != gateway_host.network || hosts[i].ip.empty()) continue;
      peers.push_back(i);
      targets.push_back({hosts[i].ip, hosts[i].address.port});
    }
    const Ends reached = peers.empty() ? Ends() : gateway->Reach(targets);
    for (size_t peer = 0; peer < peers.size(); ++peer) {
      ends[peers[peer]] = reached[peer];
      if (reached[peer].ok()) carriers_[hosts[peers[peer]].address] = gateway;
    }
    std::erase_if(left, [&](size_t i) { return ends[i].ok(); });
    if (left.size() <= kMostTunnels) return left;
    const absl::Status too_many = HostError(
        HostFailure::kUnreachable,
        fmt::format(
            "the gateway {} reaches no profiler there, and {} are too many for a tunnel each",
            gateway_host.address.host, CountOf(left.size(), "such host")));
    for (const size_t i : left) ends[i] = too_many;
    return {};
  }

  const Gcloud gcloud_;
  const std::string zone_;
  const TunnelLimits limits_;
  std::mutex mutex_;
  std::map<std::string, Connection> connections_;  // By the name of the host that they log in to.
  std::map<Address, Connection> carriers_;         // What each server is reached through.
  std::map<std::string, std::shared_ptr<Slice>> slices_;  // By TPU.
};

}  // namespace

std::unique_ptr<Tunnels> SshTunnels(Gcloud gcloud, std::string zone, TunnelLimits limits) {
  return std::make_unique<Gateways>(std::move(gcloud), std::move(zone), limits);
}

}  // namespace fleetprof::routes
