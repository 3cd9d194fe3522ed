#include "run/service.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/random.h"
#include "proto/watch_ids.h"
#include "run/recording.h"
#include "run/reply.h"

namespace fleetprof::run {
namespace {

constexpr std::chrono::seconds kWantedFor{2};

// Clients know the first words from JAX and TensorFlow.
absl::Status Busy(std::string_view detail) {
  return absl::FailedPreconditionError(
      fmt::format("Another profiling session active{}{}.", detail.empty() ? "" : ": ", detail));
}

}  // namespace

Service::Service(Roster& roster, std::string trace_folder, std::chrono::seconds warm_up)
    : roster_(roster), trace_folder_(std::move(trace_folder)), warm_up_(warm_up) {
  std::error_code ignored;
  std::filesystem::remove_all(trace_folder_, ignored);
}

absl::Status Service::Listen(const std::string& address) {
  const auto handle = [this](std::string_view method, const std::string& bytes, const Call& call) {
    proto::ProfileRequest request;
    if (method == "/tensorflow.ProfilerService/Terminate") {
      // Kineto cannot stop early. Clients also connect with this call.
      call->Answer(tracer::ServerCall::Parts());
    } else if (method != "/tensorflow.ProfilerService/Profile") {
      call->Answer(absl::UnimplementedError("this server has only Profile and Terminate"));
    } else if (!request.ParseFromString(bytes)) {
      call->Answer(absl::InvalidArgumentError("the request is damaged"));
    } else if (const absl::Status started = Profile(request, call); !started.ok()) {
      call->Answer(started);
    }
    return nullptr;
  };
  FP_ASSIGN_OR_RETURN(rpc_, tracer::RpcServer::Listen(address, handle));
  return absl::OkStatus();
}

bool Service::Finish() {
  rpc_.reset();
  capture_ = {};
  return rank_ended_recording_;
}

absl::Status Service::Profile(const proto::ProfileRequest& request, const Call& call) {
  const Clock::time_point now = Clock::now();
  if (!request.accepts_ranks()) {
    // A window with every tracer off is how a client reads the clock.
    const proto::ProfileOptions& options = request.opts();
    if (options.version() == 0 || options.host_tracer_level() > 0 ||
        options.device_tracer_level() > 0 || options.python_tracer_level() > 0) {
      return absl::FailedPreconditionError(
          "this is fleetprof run, which has no XSpace: capture it with a fleetprof that has `run`");
    }
    if (request.session_id() != kWatchClockId) {
      wanted_until_ = now + kWantedFor;
      if (capturing_ && watcher_has_it_) return Busy(kHeldByWatcher);
    }
    call->Answer(EncodeReply({}, now, now, NoticeFor(warm_up_)));
    return absl::OkStatus();
  }
  FP_ASSIGN_OR_RETURN(WindowPlan plan, PlanWindow(request, warm_up_, now));
  const bool is_watcher = request.session_id() == kWatchSessionId;
  if ((is_watcher && now < wanted_until_.load()) || capturing_.exchange(true)) return Busy("");
  watcher_has_it_ = is_watcher;
  capture_ = std::jthread([this, plan = std::move(plan), call] { Capture(plan, call); });
  return absl::OkStatus();
}

void Service::Capture(const WindowPlan& plan, const Call& call) {
  // A new folder, so that a rank which was given up on cannot deliver into the next capture.
  auto ranks =
      Record(plan, roster_, trace_folder_ + "/" + RandomId(), [&] { return call->over(); });
  capturing_ = false;
  if (!ranks.ok()) return call->Answer(ranks.status());
  rank_ended_recording_ |= std::ranges::any_of(*ranks, &RecordedRank::ended_recording);
  call->Answer(EncodeReply(*std::move(ranks), plan.start, plan.stop, NoticeFor(warm_up_)));
}

}  // namespace fleetprof::run
