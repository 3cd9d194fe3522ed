#include "tracer/timed_window.h"

#include <algorithm>
#include <mutex>

#include "base/this_machine.h"
#include "tracer/scheduler.h"
#include "tracer/xspace_writer.h"

namespace fleetprof::tracer {
namespace {

using Clock = Scheduler::Clock;

// Far enough for any use, and their sum fits a time point.
constexpr uint64_t kLatestStartNs = INT64_MAX / 2;
constexpr uint64_t kLongestMs = std::chrono::milliseconds(std::chrono::years(100)).count();

// The window holds this until it closes, and this holds the window.
struct Timing {
  std::mutex mutex;
  std::shared_ptr<Window> window;  // Null once it has closed.
  Scheduler::TaskId timer;         // To open it, and then to close it.
};

void Open(Timing& timing, uint64_t duration_ms, Annotations annotations) {
  const std::lock_guard lock(timing.mutex);
  if (timing.window == nullptr) return;
  timing.window->Open(annotations);
  if (duration_ms == 0) return;
  timing.timer = Scheduler::Timers().At(
      Clock::now() + std::chrono::milliseconds(std::min(duration_ms, kLongestMs)),
      [window = timing.window] { window->Close(); });
}

FinishedTrace TraceOf(Window& window) {
  const Recording recording = window.Take();
  const Events events = EventsOf(recording);
  return {EncodeXSpace(recording, events, MachineName()), events.empty()};
}

}  // namespace

absl::StatusOr<std::shared_ptr<Window>> StartTimedWindow(
    const SessionOptions& options, Annotations annotations,
    std::function<void(const std::function<FinishedTrace()>&)> done) {
  const auto timing = std::make_shared<Timing>();
  const auto on_closed = [timing, done = std::move(done)] {
    const std::lock_guard lock(timing->mutex);
    Scheduler::Timers().Cancel(timing->timer);
    Scheduler::Worker().At(Clock::now(), [done, window = std::move(timing->window)] {
      done([&] { return TraceOf(*window); });
    });
  };
  const std::shared_ptr<Window> window =
      Window::Reserve(*options.recorder, options.memory_limit, on_closed);
  // Clients know these words from JAX and TensorFlow.
  if (window == nullptr) return absl::FailedPreconditionError("Another profiling session active.");
  timing->window = window;

  const auto open = [timing, duration_ms = options.duration_ms, annotations] {
    Open(*timing, duration_ms, annotations);
  };
  if (const Clock::time_point start = StartTimeOf(options); start > Clock::now()) {
    const std::lock_guard lock(timing->mutex);
    timing->timer = Scheduler::Timers().At(start, open);
  } else {
    open();
  }
  return window;
}

Clock::time_point StartTimeOf(const SessionOptions& options) {
  const std::chrono::nanoseconds wanted(std::min(options.start_timestamp_ns, kLatestStartNs));
  return std::max(Clock::time_point(wanted), Clock::now());
}

}  // namespace fleetprof::tracer
