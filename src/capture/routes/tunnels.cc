#include "capture/routes/tunnels.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "capture/client/failure.h"

namespace fleetprof::routes {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPollInterval{20};

absl::Status NoTunnel(const std::string& why) { return HostError(HostFailure::kNoTunnel, why); }

// When ssh fails, gcloud only gives its exit status, after advice or before another try. The cause
// is ssh's own last line.
std::string CauseIn(const std::string& said) {
  std::string_view previous;
  for (const std::string_view line : Split(said, "\r\n")) {
    const bool about_ssh = line.starts_with("Recommendation: ") ||
                           line.find("exited with return code [") != std::string_view::npos;
    if (about_ssh && !previous.empty()) return std::string(previous);
    previous = line;
  }
  return said;
}

}  // namespace

absl::StatusOr<TunnelProcess> TunnelProcess::Start(
    const Tool& tool, const Subprocess& call, std::chrono::milliseconds timeout,
    const std::function<bool(const SubprocessResult&)>& is_up) {
  const auto cancelled = [&] { return call.cancelled && call.cancelled(); };
  if (cancelled()) return absl::CancelledError("interrupted");
  TunnelProcess tunnel(tool, call);
  absl::StatusOr<std::unique_ptr<ChildProcess>> child = tool.Start(call);
  if (!child.ok()) return NoTunnel(MessageOf(child.status()));
  tunnel.child_ = *std::move(child);

  const Clock::time_point deadline = Clock::now() + timeout;
  while (!is_up(tunnel.child_->result())) {
    const absl::StatusOr<bool> ended = tunnel.child_->Poll(kPollInterval);
    if (!ended.ok()) return NoTunnel(MessageOf(ended.status()));
    if (*ended) return NoTunnel(tunnel.TakeComplaint());
    if (cancelled()) return absl::CancelledError("interrupted");
    if (Clock::now() > deadline) {
      const bool silent = Trim(tunnel.child_->result().err).empty();
      return NoTunnel(fmt::format("it was not up within {} (--tunnel-timeout){}",
                                  FormatMilliseconds(static_cast<double>(timeout.count())),
                                  silent ? "" : ". " + tunnel.TakeComplaint()));
    }
  }
  tunnel.TakeComplaint();
  return tunnel;
}

bool TunnelProcess::Drain() { return child_->Poll(kPollInterval).value_or(true); }

absl::Status TunnelProcess::Explain(const absl::Status& failure, Clock::time_point deadline) {
  if (!ending_.ok()) return ending_;
  const std::string& said = child_->result().err;
  bool ended = Drain();
  while (!ended && said.empty() && Clock::now() < deadline) ended = Drain();
  if (!ended && said.empty()) return failure;
  const bool refused = ContainsIgnoringCase(said, "connection refused");
  const std::string complaint = TakeComplaint();
  absl::Status cause =
      refused ? HostError(HostFailure::kRefused, "nothing listens on that port")
              : NoTunnel(fmt::format("the tunnel {}. {}", ended ? "closed" : "failed", complaint));
  if (ended) ending_ = cause;
  return cause;
}

std::string TunnelProcess::TakeComplaint() {
  SubprocessResult& result = child_->result();
  tool_->options().TraceOutput(result.out);
  tool_->options().TraceOutput(result.err);
  const SubprocessResult cause{.exit_status = result.exit_status, .err = CauseIn(result.err)};
  result.out.clear();
  result.err.clear();
  return MessageOf(ToolError(call_, cause));
}

}  // namespace fleetprof::routes
