#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace fleetprof {

// Work that no one waits for and that may be left undone, such as writing to the cache. It runs on
// one thread, a moment after it is added, so as not to slow the reply that led to it. Thread-safe.
class BackgroundQueue {
 public:
  // Runs the remaining tasks for a few seconds, and drops the rest.
  ~BackgroundQueue();

  void Add(std::function<void()> task);

 private:
  using Clock = std::chrono::steady_clock;

  void Run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> waiting_;
  Clock::time_point first_added_;  // When the queue last ceased to be empty.
  Clock::time_point start_at_;
  bool stopping_ = false;
  Clock::time_point give_up_at_;
  std::thread thread_;
};

}  // namespace fleetprof
