#include "fleetprof/profiler_server.h"

#include <fmt/core.h>

#include <deque>
#include <mutex>
#include <optional>

#include "base/text.h"
#include "proto/profiler_service.pb.h"
#include "tracer/rpc_server.h"
#include "tracer/timed_window.h"
#include "tracer/trace_file.h"

namespace fleetprof::tracer {
namespace {

using Parts = ServerCall::Parts;
using Shared = std::shared_ptr<const std::string>;

Shared Share(std::string bytes) { return std::make_shared<const std::string>(std::move(bytes)); }

Parts ReplyWithoutTrace(bool empty) {
  proto::ProfileResponse response;
  response.set_empty_trace(empty);
  return {Share(response.SerializeAsString())};
}

absl::StatusOr<Parts> ReplyWithTrace(FinishedTrace trace, const Shared& extra_planes) {
  constexpr size_t kLargestTrace = INT32_MAX - 16;
  const size_t size = trace.xspace.size() + extra_planes->size();
  if (size > kLargestTrace) {
    return absl::ResourceExhaustedError(fmt::format(
        "a trace of {} does not fit in a reply: capture for a shorter time", FormatBytes(size)));
  }
  Parts parts = ReplyWithoutTrace(trace.empty);
  parts.insert(parts.end(), {FieldHead(proto::ProfileResponse::kXspaceFieldNumber, size),
                             Share(std::move(trace.xspace)), extra_planes});
  return parts;
}

absl::StatusOr<Parts> Deliver(FinishedTrace trace, const Shared& extra_planes,
                              const std::optional<TraceFile>& file) {
  if (!file) return ReplyWithTrace(std::move(trace), extra_planes);
  // A client tries again under the same name if the trace is empty.
  if (!trace.empty) FP_RETURN_IF_ERROR(file->Write({trace.xspace, *extra_planes}).status());
  return ReplyWithoutTrace(trace.empty);
}

class Server final : public ProfilerServer {
 public:
  explicit Server(ServerOptions options) : options_(std::move(options)) {}

  ~Server() override {
    std::unique_lock lock(mutex_);
    closing_ = true;
    if (const std::shared_ptr<Window> window = running_.lock()) window->Close();
  }

  absl::Status Listen() {
    const auto handle = [this](auto method, const auto& request, const auto& call) {
      absl::StatusOr<std::function<void()>> when_over = Handle(method, request, call);
      if (!when_over.ok()) call->Answer(when_over.status());
      return when_over.value_or(nullptr);
    };
    FP_ASSIGN_OR_RETURN(rpc_, RpcServer::Listen(options_.address, handle));
    return absl::OkStatus();
  }

  int port() const override { return rpc_->port(); }

 private:
  absl::StatusOr<std::function<void()>> Handle(std::string_view method, const std::string& bytes,
                                               const std::shared_ptr<ServerCall>& call) {
    const std::lock_guard lock(mutex_);
    if (closing_) return absl::CancelledError("the profiler server is shutting down");
    if (method == "/tensorflow.ProfilerService/Profile") {
      proto::ProfileRequest request;
      if (request.ParseFromString(bytes)) return Profile(request, call);
    } else if (method == "/tensorflow.ProfilerService/Terminate") {
      proto::TerminateRequest request;
      if (request.ParseFromString(bytes)) return Terminate(request.session_id(), *call);
    } else {
      return absl::UnimplementedError("this server has only Profile and Terminate");
    }
    return absl::InvalidArgumentError("the request is damaged");
  }

  absl::StatusOr<std::function<void()>> Profile(const proto::ProfileRequest& request,
                                                const std::shared_ptr<ServerCall>& call) {
    std::optional<TraceFile> file;
    if (!request.emit_xspace()) {
      if (request.repository_root().empty()) {
        return absl::InvalidArgumentError("set emit_xspace or repository_root");
      }
      FP_ASSIGN_OR_RETURN(file, TraceFile::Prepare(request.repository_root(), request.session_id(),
                                                   request.host_name()));
    }
    const proto::ProfileOptions& wanted = request.opts();
    const Annotations annotations = wanted.version() > 0 && wanted.host_tracer_level() == 0
                                        ? Annotations::kIgnored
                                        : Annotations::kRecorded;
    const SessionOptions session{
        .start_timestamp_ns = wanted.start_timestamp_ns(),
        .duration_ms = wanted.duration_ms() > 0 ? wanted.duration_ms() : request.duration_ms(),
        .memory_limit = options_.memory_limit,
        .recorder = options_.recorder};
    const bool wants_nothing = annotations == Annotations::kIgnored &&
                               wanted.device_tracer_level() == 0 && !wanted.enable_hlo_proto();
    const Shared extra = wants_nothing ? Share("") : options_.extra_planes;
    const auto answer = [call, file, extra](const auto& make_trace) {
      if (!call->over()) call->Answer(Deliver(make_trace(), extra, file));
    };
    FP_ASSIGN_OR_RETURN(const std::shared_ptr<Window> window,
                        StartTimedWindow(session, annotations, answer));
    running_ = window;
    running_id_ = request.session_id();
    if (std::erase(terminated_early_, running_id_) > 0) window->Close();
    return [window] { window->Close(); };
  }

  std::function<void()> Terminate(const std::string& id, ServerCall& call) {
    constexpr size_t kMostRemembered = 64;
    if (id != running_id_) {
      std::erase(terminated_early_, id);
      terminated_early_.push_back(id);
      if (terminated_early_.size() > kMostRemembered) terminated_early_.pop_front();
    } else if (const std::shared_ptr<Window> window = running_.lock()) {
      window->Close();
    }
    call.Answer(Parts());
    return nullptr;
  }

  const ServerOptions options_;
  std::mutex mutex_;
  bool closing_ = false;
  std::weak_ptr<Window> running_;  // The latest, which may have closed.
  std::string running_id_;
  std::deque<std::string> terminated_early_;  // A Terminate can overtake its Profile.
  std::unique_ptr<RpcServer> rpc_;            // Last, so that its calls end first.
};

}  // namespace

absl::StatusOr<std::unique_ptr<ProfilerServer>> ProfilerServer::Start(ServerOptions options) {
  if (options.extra_planes == nullptr) options.extra_planes = Share("");
  auto server = std::make_unique<Server>(std::move(options));
  FP_RETURN_IF_ERROR(server->Listen());
  return server;
}

}  // namespace fleetprof::tracer
