#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

namespace fleetprof::tracer {

// A thread that runs tasks at their times, and lasts as long as the process. Thread-safe.
class Scheduler {
 public:
  using Clock = std::chrono::system_clock;
  using TaskId = std::pair<Clock::time_point, uint64_t>;

  // For tasks that take no time, and so start punctually.
  static Scheduler& Timers();
  // For those that encode and write.
  static Scheduler& Worker();

  TaskId At(Clock::time_point time, std::function<void()> task);
  // Does not wait for a task that has started.
  void Cancel(TaskId id);

 private:
  explicit Scheduler(const char* thread_name);
  void Run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<TaskId, std::function<void()>> tasks_;
  uint64_t added_ = 0;
};

}  // namespace fleetprof::tracer
