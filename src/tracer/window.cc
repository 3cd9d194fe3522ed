#include "tracer/window.h"

#include <chrono>
#include <unordered_map>
#include <utility>

#include "tracer/records.h"

namespace fleetprof::tracer {
namespace {

struct OpenWindows {
  // Never destroyed, since other threads may still annotate while the process exits.
  static OpenWindows& Get() {
    static auto* const windows = new OpenWindows;
    return *windows;
  }

  std::mutex mutex;
  uint64_t last_id = 0;
  std::unordered_map<uint64_t, std::shared_ptr<Window>> by_id;
};

}  // namespace

constinit Recorder Recorder::default_;

std::shared_ptr<Window> Window::Reserve(Recorder& recorder, uint64_t memory_limit,
                                        std::function<void()> on_closed) {
  if (recorder.reserved_.exchange(true)) return nullptr;
  return std::shared_ptr<Window>(new Window(recorder, memory_limit, std::move(on_closed)));
}

std::shared_ptr<Window> Window::Find(uint64_t id) {
  OpenWindows& open = OpenWindows::Get();
  const std::lock_guard lock(open.mutex);
  const auto found = open.by_id.find(id);
  return found == open.by_id.end() ? nullptr : found->second;
}

void Window::Open(Annotations annotations) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  OpenWindows& open = OpenWindows::Get();
  const std::lock_guard open_lock(open.mutex);
  id_ = ++open.last_id;
  open.by_id[id_] = shared_from_this();
  ReadClocks();
  if (annotations == Annotations::kRecorded) recorder_.window_ = id_;
}

// A thread that is put aside between two readings would shift the whole trace against other hosts'.
void Window::ReadClocks() {
  int64_t least_gap = INT64_MAX;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const int64_t before = SteadyNs();
    const std::chrono::nanoseconds wall = std::chrono::system_clock::now().time_since_epoch();
    const int64_t gap = SteadyNs() - before;
    if (gap >= least_gap) continue;
    least_gap = gap;
    recording_.start_unix_ns = wall.count();
    recording_.begin_ns = before + gap / 2;
  }
}

void Window::Close(bool out_of_memory) {
  std::unique_lock lock(mutex_);
  if (std::exchange(closed_, true)) return;
  if (id_ == 0) ReadClocks();
  // The clock first, so that whatever ended before `end_ns` has seen an open window.
  recording_.end_ns = id_ == 0 ? recording_.begin_ns : SteadyNs();
  recording_.ran_out_of_memory = out_of_memory;
  recorder_.window_ = 0;
  recorder_.reserved_ = false;
  const std::function<void()> on_closed = std::exchange(on_closed_, nullptr);
  lock.unlock();
  {
    OpenWindows& open = OpenWindows::Get();
    const std::lock_guard open_lock(open.mutex);
    open.by_id.erase(id_);
  }
  on_closed();
}

Recording Window::Take() {
  const std::lock_guard lock(mutex_);
  for (const auto& log : std::exchange(logs_, {})) recording_.threads.push_back(log->Take());
  return std::move(recording_);
}

std::shared_ptr<ThreadLog> Window::Join() {
  const std::lock_guard lock(mutex_);
  if (closed_) return nullptr;
  return logs_.emplace_back(std::make_shared<ThreadLog>(id_, logs_.size()));
}

void Window::Charge(size_t bytes) {
  if ((memory_ += bytes) > memory_limit_) Close(true);
}

}  // namespace fleetprof::tracer
