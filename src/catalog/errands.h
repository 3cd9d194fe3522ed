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
class Errands {
 public:
  // Goes on with what is left for a few seconds.
  ~Errands();

  void Add(std::function<void()> errand);

 private:
  using Clock = std::chrono::steady_clock;

  void Run();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> waiting_;
  Clock::time_point first_added_;  // Since none was waiting.
  Clock::time_point start_at_;
  bool stopping_ = false;
  Clock::time_point give_up_at_;
  std::thread thread_;
};

}  // namespace fleetprof
