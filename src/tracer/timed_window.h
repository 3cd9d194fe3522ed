// A window that opens and closes by the clock, and becomes a trace.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "base/status.h"
#include "fleetprof/profiler_session.h"
#include "tracer/window.h"

namespace fleetprof::tracer {

struct FinishedTrace {
  std::string xspace;
  bool empty = false;  // It has no event.
};

// Uses the times, the limit and the recorder of `options`. Closing the result ends it early. `done`
// is called once, on the worker thread, with a function that makes the trace.
absl::StatusOr<std::shared_ptr<Window>> StartTimedWindow(
    const SessionOptions& options, Annotations annotations,
    std::function<void(const std::function<FinishedTrace()>&)> done);

// When a window with these options would open.
std::chrono::system_clock::time_point StartTimeOf(const SessionOptions& options);

}  // namespace fleetprof::tracer
