#include "deploy/local/tunnels.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"
#include "deploy/local/loopback.h"

namespace fleetprof::deploy {
namespace {

std::string UrlOf(uint16_t port) { return fmt::format("http://localhost:{}", port); }

}  // namespace

Tunnels::Tunnels(ProviderContext context, std::string scope)
    : context_(std::move(context)), scope_(std::move(scope)), records_("tunnels", context_) {}

absl::Status Tunnels::FreePort(const Instance& instance, uint16_t port) const {
  FP_ASSIGN_OR_RETURN(const std::vector<Record> records, records_.All());
  for (const Record& record : records) {
    if (record.instance.url != UrlOf(port) || !record.process.IsRunning()) continue;
    const Instance& other = record.instance;
    if (other.platform == instance.platform && other.zone == instance.zone &&
        other.name == instance.name && record.scope == scope_) {
      return records_.Remove(record);
    }
    return absl::AlreadyExistsError(fmt::format(
        "port {} has a tunnel to {}. Choose another with -p, or close that one with --disconnect",
        port, other.name));
  }
  if (!IsPortTaken(port)) return absl::OkStatus();
  return absl::AlreadyExistsError(
      fmt::format("another program listens on port {}. Choose a free one with -p", port));
}

absl::StatusOr<std::string> Tunnels::Open(const Instance& instance, uint16_t port,
                                          const TunnelCommand& command,
                                          std::chrono::milliseconds timeout) const {
  FP_RETURN_IF_ERROR(FreePort(instance, port));
  // Machines that share a home directory each have their own ports.
  FP_ASSIGN_OR_RETURN(const ProcessIdentity self, ProcessIdentity::Of(getpid()));
  Record planned{
      .key = fmt::format("{}-{}", self.host, port), .instance = instance, .scope = scope_};
  planned.instance.url = UrlOf(port);

  const auto deadline = std::chrono::steady_clock::now() + timeout;
  const auto give_up = [&] {
    return context_.interrupted() || std::chrono::steady_clock::now() > deadline;
  };
  int hang_ups = 0;
  const auto answers = [&](const std::string& log, Record&) -> absl::StatusOr<bool> {
    context_.progress->Update("Opening a tunnel to " + instance.name);
    const HttpProbe probe = ProbeHttp(port, give_up);
    // By the third time, the log says why.
    if (probe != HttpProbe::kHungUp || ++hang_ups < 3) return probe == HttpProbe::kAnswered;
    const std::vector<std::string_view> lines = Split(log, "\r\n");
    return absl::UnavailableError(
        fmt::format("the tunnel opened, but no viewer answers at its far end{}. Check --host-port, "
                    "and the status that `list` shows",
                    lines.empty() ? "" : fmt::format(" ({})", lines.back())));
  };
  absl::Status status = records_.Launch(planned, command.command, timeout, answers).status();
  if (status.ok()) return UrlOf(port);
  if ((absl::IsUnknown(status) || absl::IsDeadlineExceeded(status)) && !command.remedy.empty()) {
    std::string cause = MessageOf(status);
    if (cause.ends_with('.')) cause.pop_back();
    status = {status.code(), cause + ". " + command.remedy};
  }
  return WithContext("cannot connect to " + instance.name, status);
}

absl::StatusOr<std::vector<Instance>> Tunnels::Close(Platform platform, const ListRequest& request,
                                                     std::optional<uint16_t> port) const {
  FP_ASSIGN_OR_RETURN(const std::vector<Record> records, records_.All());
  std::vector<Instance> closed;
  for (const Record& record : records) {
    const Instance& to = record.instance;
    const bool in_scope = scope_.empty() || record.scope.empty() || scope_ == record.scope;
    if (!record.readable || record.process.IsElsewhere() || to.platform != platform || !in_scope ||
        !request.Takes(to) || (port && to.url != UrlOf(*port))) {
      continue;
    }
    if (record.process.IsRunning()) closed.emplace_back(to).status = "disconnected";
    FP_RETURN_IF_ERROR(records_.Remove(record));
  }
  return closed;
}

}  // namespace fleetprof::deploy
