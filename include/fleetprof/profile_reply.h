// What comes back from a profiler server: a trace, or the reason why there is none.
#pragma once

#include <absl/status/status.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fleetprof {

// Bytes left in the network buffers that they arrived in. Copies share those buffers.
struct SharedBytes {
  std::vector<std::string_view> parts;  // Valid while `owner` is.
  std::shared_ptr<const void> owner;

  uint64_t size() const;
  std::string ToString() const;  // Copies every byte.
};

// One process of a plain PyTorch job.
struct RankTrace {
  // "rank3", or HOST_PID where the rank is not known. Fit to be a file's name.
  std::string name;
  // The content of a .pt.trace.json.gz file. It has no bytes if the process gave none.
  SharedBytes json_gz;
  // Why there is no trace, or what the trace lacks. FailureOf classifies it.
  absl::Status problem;
};

// What `fleetprof run` sends for its machine.
struct RankTraces {
  std::vector<RankTrace> ranks;  // None until the job has imported PyTorch.
  // The window, by the server's clock.
  std::chrono::system_clock::time_point start;
  std::chrono::system_clock::time_point stop;
  // How far ahead the server needs a start time to be. It opens the window late otherwise.
  std::chrono::milliseconds notice{0};
};

struct ProfileReply {
  // The content of a .xplane.pb file, unparsed. It has no bytes if the server wrote the file.
  SharedBytes xspace;
  // Set when `xspace` has no bytes, as with TensorFlow 2.19: the path, on the server's machine,
  // that it was told to write to. The reply does not prove that it did.
  std::string path_on_server;
  // No event was recorded: nothing ran during the window.
  bool empty_trace = false;
  // From `fleetprof run`, which sets neither `xspace` nor `path_on_server`.
  std::optional<RankTraces> pytorch;
};

// Why a host gave no trace, in finer steps than the status code that each comes with.
enum class HostFailure {
  kOther,            // The server's own error, or a bad request. Any code.
  kUnknownName,      // UNAVAILABLE: the name did not resolve.
  kRefused,          // UNAVAILABLE: nothing listens on the port.
  kUnreachable,      // UNAVAILABLE: no gRPC connection came about for another reason.
  kNotAProfiler,     // UNIMPLEMENTED: some other gRPC service listens there.
  kBusy,             // FAILED_PRECONDITION: another capture is running there.
  kDied,             // ABORTED: the connection broke after it was made.
  kCannotWrite,      // PERMISSION_DENIED: the server failed to write its own trace.
  kCannotUpload,     // PERMISSION_DENIED: the same, where the repository root is in a bucket.
  kNoBucketSupport,  // UNIMPLEMENTED: the server has no file system for that root's scheme.
  kTimedOut,         // DEADLINE_EXCEEDED.
  kCancelled,        // CANCELLED: the caller gave up.
  // Only a capture into a log directory fails in these ways.
  kEmpty,      // NOT_FOUND: nothing ran during the window.
  kNotShared,  // NOT_FOUND: the server wrote its trace to a disk of its own.
  kNotStored,  // The trace arrived and could not be written. The storage error's code.
  // Only a capture of VMs, TPUs or pods by name fails in these.
  kNoSuchHost,  // NOT_FOUND: nothing of that name is in the zone or namespace.
  kNotRunning,  // FAILED_PRECONDITION: it is stopped, or has yet to start.
  kNoTunnel,    // UNAVAILABLE: the tunnel to it did not open, or broke.
  kNotFetched,  // UNAVAILABLE: the server wrote its trace, and that could not be read from here.
  // Only a session manager tells this from kOther.
  kTracerFailed,  // INTERNAL: a tracer did not start, as a GPU's does not if CUPTI is in use.
  // Only a capture into a log directory looks for this.
  kIncomplete,  // DATA_LOSS: the trace is stored, and says itself that it lacks something.
};

// The kind of a status that a session or its manager returned. kOther for any other status.
HostFailure FailureOf(const absl::Status& status);

}  // namespace fleetprof
