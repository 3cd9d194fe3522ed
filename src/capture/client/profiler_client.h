// The calls of the profiler service, with errors put into a user's words.
#pragma once

#include <functional>
#include <string>

#include "base/status.h"
#include "capture/client/address.h"
#include "capture/client/clock_offset.h"
#include "capture/client/rpc_channel.h"
#include "fleetprof/remote_profiler_session.h"

namespace fleetprof {

// The name that every profile's file ends in.
inline constexpr const char* kProfileExtension = ".xplane.pb";

// The errors of a host whose deadline has passed, to connect and to send its trace.
absl::Status NoAnswerInTime();
absl::Status NoTraceInTime();

// INVALID_ARGUMENT if a server would misread `request`. Empty ids and host names pass.
absl::Status CheckRequest(const ProfileRequest& request);

struct ClockReading {
  ClockOffset offset;
  std::chrono::milliseconds notice{0};  // How far ahead the server needs a start time to be.
};

// A connection to one profiler server. Calls do not block, and their callbacks follow the rules of
// RpcChannel. FailureOf classifies every error. Thread-safe.
class ProfilerClient {
 public:
  explicit ProfilerClient(const Address& address,
                          RpcChannel::Buffering buffering = RpcChannel::Buffering::kFast)
      : channel_(address, buffering) {}

  // Succeeds once the server has answered a call that has no effect on it.
  void Connect(Deadline deadline, std::function<void(absl::Status)> done);

  // The same call, but an answer from any other service is an error.
  void Probe(Deadline deadline, std::function<void(absl::Status)> done);

  // The service has no call for the time, so this takes it from a window of 1 ms with every tracer
  // off. The server is busy for that long. It fails with kBusy during another capture, and with
  // kCannotWrite on a server that writes its own traces, which is left with no file.
  void ReadClock(Deadline deadline, std::function<void(absl::StatusOr<ClockReading>)> done,
                 std::string_view session_id = "fleetprof-clock");

  // `request` must pass CheckRequest, and have a session id and a host name. With
  // `on_reply_begun`, the trace stays with the server until Receive.
  void Profile(const ProfileRequest& request, Deadline deadline,
               std::function<void(absl::StatusOr<ProfileReply>)> done,
               std::function<void()> on_reply_begun = {});
  void Receive() { channel_.Receive(); }

  // Ends that session's window. If this fails, the Profile call does too, and reports it.
  void Terminate(const std::string& session_id);

 private:
  RpcChannel channel_;
};

}  // namespace fleetprof
