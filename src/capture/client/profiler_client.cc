#include "capture/client/profiler_client.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "base/text.h"
#include "capture/client/failure.h"
#include "capture/client/wire.h"
#include "proto/watch_ids.h"

namespace fleetprof {
namespace {

constexpr const char* kProfileMethod = "/tensorflow.ProfilerService/Profile";
constexpr const char* kTerminateMethod = "/tensorflow.ProfilerService/Terminate";

// The service has no ping, so Connect terminates a session that never exists. Servers keep each id
// that they are sent, hence always the same one.
constexpr const char* kConnectSessionId = "fleetprof-connect";

bool Mentions(const absl::Status& status, std::string_view words) {
  return ContainsIgnoringCase(MessageOf(status), words);
}

// gRPC nests its causes as "a: b: c", and the last is the one in the system's words.
std::string RootCause(const absl::Status& status) {
  const std::string message = MessageOf(status);
  const size_t colon = message.rfind(": ");
  return colon == std::string::npos ? message : message.substr(colon + 2);
}

// Neither gRPC nor the servers give these causes codes of their own, so the text must tell.
absl::Status ExplainUnavailable(const absl::Status& status) {
  if (Mentions(status, "dns resolution failed")) {
    return HostError(HostFailure::kUnknownName,
                     fmt::format("the name does not resolve ({})", RootCause(status)));
  }
  if (Mentions(status, "connection refused")) {
    return HostError(HostFailure::kRefused, "nothing listens on that port");
  }
  if (Mentions(status, "failed to connect")) {
    return HostError(HostFailure::kUnreachable,
                     fmt::format("no gRPC connection could be made ({})", RootCause(status)));
  }
  return HostError(
      HostFailure::kDied,
      fmt::format("the connection broke before the trace came ({})", RootCause(status)));
}

// TensorFlow words a file error as "<path>; <the system's words>" or "<path> is not a directory".
bool IsFileError(const absl::Status& status) {
  const auto is_mentioned = [&](int error) {
    return Mentions(status, "; " + std::generic_category().message(error));
  };
  return Mentions(status, "is not a directory") ||
         std::ranges::any_of(std::array{EACCES, EPERM, EROFS, ENOSPC, EDQUOT, ENOENT},
                             is_mentioned);
}

// TensorFlow passes on the storage service's reply, under a code that follows from it.
bool IsUploadError(const absl::Status& status) {
  return absl::IsPermissionDenied(status) || absl::IsUnauthenticated(status) ||
         Mentions(status, "executing an http request") || Mentions(status, "gs://") ||
         Mentions(status, "s3://");
}

absl::Status NotAProfiler() {
  return HostError(HostFailure::kNotAProfiler, "another gRPC service listens on that port");
}

// `path` is where the server was told to write.
absl::Status Explain(const absl::Status& status, std::string_view path) {
  if (!path.starts_with('/') && Mentions(status, "file system scheme")) {
    return HostError(HostFailure::kNoBucketSupport,
                     fmt::format("the server has no {}:// file system to save its trace to",
                                 path.substr(0, path.find(':'))));
  }
  if (!path.starts_with('/') && IsUploadError(status)) {
    return HostError(HostFailure::kCannotUpload,
                     "the server could not upload its trace: " + MessageOf(status));
  }
  if (IsFileError(status)) {
    return HostError(HostFailure::kCannotWrite,
                     "the server could not save its trace: " + MessageOf(status));
  }
  if (Mentions(status, kHeldByWatcher)) {
    return HostError(HostFailure::kBusy, std::string(kHeldByWatcher));
  }
  if (Mentions(status, "another profiling session")) {
    return HostError(HostFailure::kBusy, "another capture is running in that process");
  }
  switch (status.code()) {
    case absl::StatusCode::kUnavailable:
      return ExplainUnavailable(status);
    case absl::StatusCode::kDeadlineExceeded:
      return NoTraceInTime();
    case absl::StatusCode::kUnimplemented:
      return NotAProfiler();
    case absl::StatusCode::kCancelled:
      // A caller that cancels has its own result and ignores this one.
      return HostError(HostFailure::kDied, "the profiler server shut down before the trace came");
    default:
      return WithContext("the server reported", status);
  }
}

absl::Status ExplainConnect(const absl::Status& status) {
  if (absl::IsDeadlineExceeded(status)) return NoAnswerInTime();
  // Any other error is an answer, and Profile will find out what the server can do.
  return absl::IsUnavailable(status) ? ExplainUnavailable(status) : absl::OkStatus();
}

absl::StatusOr<ClockReading> ClockInReply(const absl::StatusOr<SharedBytes>& message,
                                          Deadline asked, Deadline answered) {
  if (absl::IsDeadlineExceeded(message.status())) return NoAnswerInTime();
  if (!message.ok()) return Explain(message.status(), "/");
  FP_ASSIGN_OR_RETURN(const ProfileReply reply, DecodeProfileResponse(*message));
  if (const std::optional<RankTraces>& ranks = reply.pytorch) {
    return ClockReading{ClockOffset::From({ranks->start, ranks->stop}, asked, answered),
                        ranks->notice};
  }
  const std::string trace = reply.xspace.ToString();
  const TraceFacts facts = ReadTraceFacts(trace.size(), [&](uint64_t offset, std::span<char> out) {
    trace.copy(out.data(), out.size(), offset);
    return absl::OkStatus();
  });
  if (!facts.window) return absl::NotFoundError("its reply does not state the time");
  return ClockReading{ClockOffset::From(*facts.window, asked, answered)};
}

bool LeavesItsFolder(std::string_view name) {
  return name == ".." || name.find('/') != std::string_view::npos;
}

}  // namespace

absl::Status NoAnswerInTime() {
  return HostError(HostFailure::kUnreachable, "it did not answer in time");
}

absl::Status NoTraceInTime() {
  return HostError(HostFailure::kTimedOut, "no trace had come by the deadline");
}

absl::Status CheckRequest(const ProfileRequest& request) {
  const std::string& root = request.repository_root;
  if (request.duration.count() <= 0) {
    return absl::InvalidArgumentError("the duration must be positive");
  }
  if (!root.starts_with('/') && root.find("://") == std::string::npos) {
    return absl::InvalidArgumentError(fmt::format(
        "the repository root '{}' is not an absolute path or a URL, so a server would write into "
        "its current directory",
        root));
  }
  if (LeavesItsFolder(request.session_id) || LeavesItsFolder(request.host_name)) {
    return absl::InvalidArgumentError("a session id or a host name must not be a path");
  }
  return absl::OkStatus();
}

void ProfilerClient::Connect(Deadline deadline, std::function<void(absl::Status)> done) {
  channel_.Call(kTerminateMethod, EncodeTerminateRequest(kConnectSessionId), deadline,
                [done = std::move(done)](const absl::StatusOr<SharedBytes>& reply) {
                  done(ExplainConnect(reply.status()));
                });
}

void ProfilerClient::Probe(Deadline deadline, std::function<void(absl::Status)> done) {
  channel_.Call(
      kTerminateMethod, EncodeTerminateRequest(kConnectSessionId), deadline,
      [done = std::move(done)](const absl::StatusOr<SharedBytes>& reply) {
        if (absl::IsUnimplemented(reply.status())) return done(NotAProfiler());
        const absl::Status connected = ExplainConnect(reply.status());
        done(connected.ok() ? WithContext("the server reported", reply.status()) : connected);
      });
}

void ProfilerClient::ReadClock(Deadline deadline,
                               std::function<void(absl::StatusOr<ClockReading>)> done,
                               std::string_view session_id) {
  channel_.Call(kProfileMethod, EncodeClockRequest(session_id), deadline,
                [done = std::move(done),
                 asked = Deadline::clock::now()](const absl::StatusOr<SharedBytes>& message) {
                  done(ClockInReply(message, asked, Deadline::clock::now()));
                });
}

void ProfilerClient::Profile(const ProfileRequest& request, Deadline deadline,
                             std::function<void(absl::StatusOr<ProfileReply>)> done,
                             std::function<void()> on_reply_begun) {
  std::string file_name = request.host_name + kProfileExtension;
  std::ranges::replace(file_name, ':', '_');  // As servers do.
  std::string path =
      fmt::format("{}/{}/{}", request.repository_root, request.session_id, file_name);
  channel_.Call(
      kProfileMethod, EncodeProfileRequest(request), deadline,
      [done = std::move(done), deadline,
       path = std::move(path)](const absl::StatusOr<SharedBytes>& message) {
        // The server watches the deadline too, and may be the first to end the call.
        if (absl::IsCancelled(message.status()) && Deadline::clock::now() >= deadline) {
          return done(NoTraceInTime());
        }
        if (!message.ok()) return done(Explain(message.status(), path));
        absl::StatusOr<ProfileReply> reply = DecodeProfileResponse(*message);
        if (reply.ok() && reply->xspace.parts.empty() && !reply->pytorch) {
          reply->path_on_server = path;
        }
        done(std::move(reply));
      },
      std::move(on_reply_begun));
}

void ProfilerClient::Terminate(const std::string& session_id) {
  channel_.Call(kTerminateMethod, EncodeTerminateRequest(session_id), Deadline::max(),
                [](const absl::StatusOr<SharedBytes>&) {});
}

}  // namespace fleetprof
