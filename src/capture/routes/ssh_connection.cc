#include "capture/routes/ssh_connection.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <future>

#include "base/environment.h"
#include "capture/client/failure.h"
#include "capture/probe_hosts.h"

namespace fleetprof::routes {
namespace {

using namespace std::chrono_literals;

absl::StatusOr<std::string> MakePrivateFolder() {
  // A socket's path is short, and ssh reads more into some characters.
  constexpr size_t kLongestParent = 50;
  std::string parent = GetEnvironment("TMPDIR").value_or("/tmp");
  if (parent.size() > kLongestParent || parent.find_first_of("%$~ \t") != std::string::npos) {
    parent = "/tmp";
  }
  std::string folder = parent + "/fleetprof-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return ErrnoError("cannot write in " + parent, errno);
  return folder;
}

// ssh cannot be left to choose a local port.
absl::StatusOr<std::vector<Address>> FreeLoopbackPorts(size_t count) {
  std::vector<UniqueFd> held;
  std::vector<Address> ends;
  while (ends.size() < count) {
    const int fd = held.emplace_back(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).get();
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (fd < 0 || bind(fd, generic, size) != 0 || getsockname(fd, generic, &size) != 0) {
      return ErrnoError("cannot find a free port", errno);
    }
    ends.push_back({"127.0.0.1", ntohs(address.sin_port)});
  }
  return ends;
}

Words LoginWords(const std::string& zone, std::span<const Host> hosts, const ToolOptions& options) {
  if (!hosts[0].worker) return {"compute", "ssh", hosts[0].resource, "--zone=" + zone};
  std::vector<int> workers;
  for (const Host& host : hosts) workers.push_back(host.worker.value_or(0));
  Words words = {"compute", "tpus", "tpu-vm", "ssh", hosts[0].resource, "--zone=" + zone};
  words.push_back(fmt::format("--worker={}", fmt::join(workers, ",")));
  // gcloud insists on a command for several workers, which ssh -N does not run.
  if (hosts.size() > 1) words.emplace_back("--command=true");
  // For TPUs, no other track of gcloud has that flag.
  if (options.tunnel_through_iap) words.insert(words.begin(), "alpha");
  return words;
}

}  // namespace

absl::StatusOr<std::shared_ptr<SshConnection>> SshConnection::Open(const Gcloud& gcloud,
                                                                   const std::string& zone,
                                                                   std::span<const Host> hosts,
                                                                   TunnelLimits limits) {
  FP_ASSIGN_OR_RETURN(const std::string folder, MakePrivateFolder());
  const bool several = hosts.size() > 1;
  const std::shared_ptr<SshConnection> connection(
      new SshConnection(gcloud, folder, several, limits));
  // With the user's ControlPersist, ssh would leave the process group and outlive this command.
  const Subprocess call =
      gcloud.SshCall(LoginWords(zone, hosts, gcloud.options()),
                     {"-N", "-T", "-M", "-S", several ? folder + "/%h" : connection->OnlySocket(),
                      "-oControlPersist=no", "-oLogLevel=INFO", "-oServerAliveInterval=15",
                      "-oConnectTimeout=20"});
  // ssh makes its socket once it has logged in.
  const auto is_up = [&](const SubprocessResult&) {
    return std::ranges::all_of(hosts, [&](const Host& host) {
      return access(connection->SocketOf(host).c_str(), F_OK) == 0;
    });
  };
  FP_ASSIGN_OR_RETURN(connection->master_, TunnelProcess::Start(gcloud, call, limits.open, is_up));
  return connection;
}

SshConnection::~SshConnection() {
  master_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string SshConnection::SocketOf(const Host& host) const {
  if (!several_) return OnlySocket();
  const bool internal = gcloud_.options().internal_ip || host.public_ip.empty();
  return folder_ + "/" + (internal ? host.ip : host.public_ip);
}

Subprocess SshConnection::ControlCall(const std::string& socket, const Words& words) const {
  // If the socket has gone, the proxy keeps ssh from dialling a machine called "host" instead.
  Words all = {"ssh", "-F", "/dev/null", "-S", socket, "-oProxyCommand=false", "host"};
  all.insert(all.end(), words.begin(), words.end());
  return {.arguments = std::move(all),
          .contained = true,
          .timeout = limits_.command,
          .cancelled = gcloud_.options().cancelled};
}

absl::StatusOr<std::vector<Address>> SshConnection::Forward(
    std::span<const Address> targets) const {
  // Another program may take a port between its choice and its use.
  constexpr int kMostTries = 3;
  for (int tries = 1;; ++tries) {
    FP_ASSIGN_OR_RETURN(std::vector<Address> ends, FreeLoopbackPorts(targets.size()));
    Words options = {"-O", "forward"};
    for (size_t i = 0; i < ends.size(); ++i) {
      options.push_back(fmt::format("-L{}:{}", ends[i].ToString(), targets[i].ToString()));
    }
    const absl::Status added = gcloud_.Run(ControlCall(OnlySocket(), options)).status();
    if (added.ok()) return ends;
    if (tries == kMostTries || absl::IsCancelled(added)) return added;
  }
}

absl::StatusOr<std::vector<absl::Status>> SshConnection::Probe(std::span<const Address> ends) {
  auto answers = std::async(std::launch::async, ProbeHosts, ends, limits_.answer);
  // ssh prints a line for each connection that fails, and stalls once its pipe is full.
  while (answers.wait_for(0s) != std::future_status::ready && !master_->Drain()) {
  }
  return answers.get();
}

std::vector<absl::StatusOr<Address>> SshConnection::Reach(std::span<const Address> targets) {
  const absl::StatusOr<std::vector<Address>> ends = Forward(targets);
  const auto answers = ends.ok() ? Probe(*ends) : ends.status();
  std::vector<absl::StatusOr<Address>> reached;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (!answers.ok()) {
      reached.emplace_back(AsHostError(HostFailure::kNoTunnel, answers.status()));
    } else if (const absl::Status& answer = (*answers)[i]; answer.ok()) {
      reached.emplace_back((*ends)[i]);
    } else {
      // ssh says why before it closes the connection, so there is nothing to wait for.
      reached.emplace_back(targets.size() == 1 ? master_->Explain(answer, {}) : answer);
    }
  }
  master_->TakeComplaint();
  return reached;
}

absl::Status SshConnection::Explain(const absl::Status& failure) {
  // gcloud outlasts its ssh, so ssh is asked. Hosts that fail together share one answer.
  if (closed_.ok() && std::chrono::steady_clock::now() > checked_ + 1s) {
    const absl::Status open = gcloud_.Run(ControlCall(OnlySocket(), {"-O", "check"})).status();
    checked_ = std::chrono::steady_clock::now();
    if (absl::IsUnknown(open)) {
      closed_ = HostError(HostFailure::kNoTunnel, "the SSH connection closed");
    }
  }
  return closed_.ok() ? failure : closed_;
}

absl::StatusOr<std::string> SshConnection::Run(const Host& host, const Words& words,
                                               int output_fd) const {
  // SSH carries a command only as text for the login shell.
  Subprocess call = ControlCall(SocketOf(host), {"-T", CommandText(words)});
  call.output_fd = output_fd;
  return gcloud_.Run(call);
}

}  // namespace fleetprof::routes
