// One capture from one profiler server.
#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <memory>
#include <string>

#include "fleetprof/profile_options.h"
#include "fleetprof/profile_reply.h"

namespace fleetprof {

struct ProfileRequest {
  ProfileOptions options;
  // The length of the window. Must be positive.
  std::chrono::milliseconds duration{2000};
  // When the window opens, by the server's clock. A time in the past means at once.
  std::chrono::system_clock::time_point start_time;
  // Empty for a fresh one. A server ends a capture at once if it was ever told to stop this id.
  std::string session_id;
  // A server that cannot send its trace writes <repository_root>/<session_id>/<host_name>.xplane.pb
  // on its own machine. The root must be an absolute path or a URL, so that nothing lands in the
  // workload's current directory. An empty host name is made from the address.
  std::string repository_root = kDefaultRepositoryRoot;
  std::string host_name;
  // How long after the window the caller will wait, or zero. `fleetprof run` gives up on a rank
  // that is stuck in time to send the others.
  std::chrono::milliseconds handover{0};
};

// An asynchronous Profile call, started on construction. All sessions of a process share one
// network thread. Connections are plaintext and direct: proxy settings are ignored. Thread-safe.
class RemoteProfilerSession {
 public:
  // `address` is "host:port", "[ipv6]:port", or a host alone for port 9012. Never blocks; every
  // error is left for WaitForCompletion. The server drops its trace when `deadline` passes, so
  // leave time for the handover after the window; time_point::max() means no deadline.
  RemoteProfilerSession(std::string address, std::chrono::system_clock::time_point deadline,
                        ProfileRequest request);

  // Cancels a call that is still running, without waiting for its window.
  ~RemoteProfilerSession();

  RemoteProfilerSession(const RemoteProfilerSession&) = delete;
  RemoteProfilerSession& operator=(const RemoteProfilerSession&) = delete;

  const std::string& address() const;

  // Asks the server to end the window now and reply with what it has. Does not wait.
  void Stop();

  // Blocks until the reply, an error or the deadline, whichever is first. FailureOf tells the
  // errors apart. The result is handed over once: a second call is FAILED_PRECONDITION.
  absl::StatusOr<ProfileReply> WaitForCompletion();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fleetprof
