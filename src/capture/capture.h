// Captures all hosts at once into a log directory.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "capture/client/address.h"
#include "fleetprof/profile_options.h"
#include "fleetprof/profile_reply.h"
#include "fleetprof/remote_profiler_session_manager.h"
#include "store/store.h"

namespace fleetprof {

struct CapturePlan {
  Location log_directory;
  std::vector<Address> hosts;  // A repeated address counts once.
  std::string session_name;    // Empty names it after the time.
  ProfileOptions profile;
  std::chrono::milliseconds duration{2000};  // Zero lasts until an interrupt.
  std::chrono::milliseconds delay{0};
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(5);
  // How long a host may take to hand its trace over, from the end of the window.
  std::chrono::milliseconds timeout = std::chrono::minutes(10);
  // Further windows to try while every trace comes back empty.
  int retries = 3;
  // A trace that the log directory cannot take goes to a new folder under this one.
  Location rescue_directory;
  // If set, says what to dial for each host. Files are still named after `hosts`.
  AddressResolver resolver;
  // If set, may put a better error in the place of a host's, from what the route to it saw.
  std::function<absl::Status(const Address& host, absl::Status failure)> explain;
  // If set, a server that writes its own trace is sent to `host_directory` on its own disk, and not
  // to the log directory, and this takes the file off that disk. Called from several threads.
  std::function<absl::StatusOr<SharedBytes>(const Address& host, const std::string& path)> fetch;
  std::string host_directory = "/tmp";
};

// One process of a host that runs plain PyTorch.
struct RankOutcome {
  std::string name;
  std::optional<Location> file;  // Set if it is stored.
  uint64_t bytes = 0;
  absl::Status problem;  // Why it is not stored, or what it lacks.
};

struct HostOutcome {
  Address address;
  std::string name;
  Location file;                          // Not used if there are `ranks`.
  std::vector<RankOutcome> ranks;         // Under `fleetprof run`, each has a file of its own.
  absl::StatusOr<uint64_t> stored_bytes;  // FailureOf classifies an error.
  absl::Status shortfall;                 // What a stored trace lacks, as ShortfallOf says.

  bool wrote_its_trace = false;  // The server did, as TensorFlow 2.19 does.
  bool ended_early = false;      // Something else ended its window.

  // OK only if the trace is stored and whole.
  absl::Status Problem() const { return stored_bytes.ok() ? shortfall : stored_bytes.status(); }
};

struct CaptureOutcome {
  Location session;                // It does not exist if nothing was stored.
  std::vector<HostOutcome> hosts;  // In the plan's order.
  std::optional<std::chrono::system_clock::time_point> start;  // Of a watcher's window.
  int attempts = 0;
  bool interrupted = false;

  size_t StoredCount() const;
};

enum class CapturePhase { kWaiting, kConnecting, kCapturing, kCollecting };

struct CaptureProgress {
  CapturePhase phase;
  std::string text;
  std::optional<double> share;  // Of the window, while it is open and has an end.
};

// The user's side of a capture. Called on the thread that runs it.
class CaptureObserver {
 public:
  virtual ~CaptureObserver() = default;

  // How often the user has asked to stop. Once ends the window and keeps the data; twice gives up
  // on the hosts that have not replied. Polled.
  virtual int Interrupts() = 0;

  // What is going on now, many times a second.
  virtual void OnProgress(const CaptureProgress& progress) = 0;

  // A sentence worth keeping on the screen.
  virtual void OnNotice(const std::string& text) = 0;

  // The window has opened, or was told to close early. Progress tells that too.
  virtual void OnWindow(const std::string& text) { OnNotice(text); }

  // Its trace has arrived, and is about to be stored.
  virtual void OnHostReplied(const HostOutcome&) {}

  // Called once for each host, as soon as its outcome is final.
  virtual void OnHostDone(const HostOutcome& host) = 0;
};

// Stores each trace as it arrives, and never replaces a file. Fails only before any host is
// contacted, as for a log directory that cannot be written, or with ALREADY_EXISTS for a session
// name that is taken; later failures are those of a host.
absl::StatusOr<CaptureOutcome> Capture(CapturePlan plan, CaptureObserver& observer);

// Takes a trace under the name that its file would have. Called from several threads.
using TraceSink = std::function<absl::Status(std::string file_name, const ByteSource& trace)>;

// One window for a watcher, which gives way to other profilers. Traces go to `sink` and count as
// stored. Those that servers write themselves pass through the log directory.
absl::StatusOr<CaptureOutcome> CaptureForWatcher(CapturePlan plan, const TraceSink& sink,
                                                 CaptureObserver& observer);

}  // namespace fleetprof
