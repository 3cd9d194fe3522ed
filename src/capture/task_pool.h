#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace fleetprof {

// Threads for uploads, which wait for the network and so are not counted by cores. For use by one
// thread.
class TaskPool {
 public:
  TaskPool() = default;
  // Waits for every task, started or not.
  ~TaskPool();
  TaskPool(const TaskPool&) = delete;
  TaskPool& operator=(const TaskPool&) = delete;

  // Tasks start in the order given. The future rethrows what its task threw.
  std::future<void> Submit(std::function<void()> task);

 private:
  void Work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> waiting_;
  bool closing_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

}  // namespace fleetprof
