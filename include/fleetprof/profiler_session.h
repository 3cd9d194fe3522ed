// Records this process's annotations for a while, with no server and no client.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>

#include "fleetprof/annotations.h"

namespace fleetprof::tracer {

// About 25 million annotations, and a trace within protobuf's limit of 2 GiB.
inline constexpr uint64_t kDefaultMemoryLimit = uint64_t{1} << 30;

struct SessionOptions {
  // When the window opens, in Unix time. A time in the past means at once.
  uint64_t start_timestamp_ns = 0;
  // How long it stays open. Zero is until Stop.
  uint64_t duration_ms = 0;
  // A local log directory. If it is set, the trace is written when the window closes, to
  // <repository_path>/plugins/profile/<session_name>/<host_name>.xplane.pb. No file is replaced:
  // a name that is taken gets "_2".
  std::string repository_path;
  std::string session_name;  // Empty names it after the start time.
  std::string host_name;     // Empty is the machine's name.
  // The window closes early when its events take this many bytes, and the trace says so.
  uint64_t memory_limit = kDefaultMemoryLimit;
  Recorder* recorder = &Recorder::Default();
};

// All sessions of a process share two threads. Thread-safe.
class ProfilerSession {
 public:
  // Does not wait for the start time. FAILED_PRECONDITION if a session or a capture has the
  // recorder, and the system's error if the session's folder cannot be written.
  static absl::StatusOr<std::unique_ptr<ProfilerSession>> Start(SessionOptions options = {});

  // Stops. If the file cannot be written and no call has returned that error, it is printed.
  virtual ~ProfilerSession() = default;

  // Blocks until the window has closed and the file, if any, is written.
  virtual absl::Status Wait() = 0;
  // Closes the window now, and waits. Before the start time, the trace is empty.
  virtual absl::Status Stop() = 0;

  // These two wait as well.

  // The content of a .xplane.pb file, even if it could not be written.
  virtual const std::string& xspace() const = 0;
  // The file that was written, or empty.
  virtual const std::string& path() const = 0;
};

}  // namespace fleetprof::tracer
