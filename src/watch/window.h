// Takes one window from all hosts, and analyses it without storing it.
#pragma once

#include <functional>
#include <map>

#include "capture/capture.h"
#include "session/session.h"
#include "watch/reading.h"

namespace fleetprof::watch {

// How the job's traces come: in the replies, as files that its servers write, or from `run`.
enum class Profiler { kReplies, kWritesFiles, kKineto };

struct Window {
  Session::HeldFiles files;
  LoadedJob job;
  Summary summary;
  std::map<std::string, BlockedCall> blocked;  // By host. Only with PyTorch's Python tracer.
  Reading reading;
  int64_t longest_step = 0;  // Its number.
  Profiler profiler = Profiler::kReplies;
  double analysis_ms = 0;
};

// CANCELLED once `stopped` says so.
absl::StatusOr<Window> TakeWindow(const CapturePlan& plan, const std::function<bool()>& stopped);

// Fills in all that follows from the window's `files` and its reading's `duration_ms`.
void Analyse(Window& window);

}  // namespace fleetprof::watch
