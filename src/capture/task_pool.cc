#include "capture/task_pool.h"

namespace fleetprof {

TaskPool::~TaskPool() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  changed_.notify_all();
}

std::future<void> TaskPool::Submit(std::function<void()> task) {
  constexpr size_t kMostThreads = 8;
  if (threads_.size() < kMostThreads) threads_.emplace_back([this] { Work(); });
  const std::lock_guard lock(mutex_);
  changed_.notify_one();
  return waiting_.emplace_back(std::move(task)).get_future();
}

void TaskPool::Work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    std::packaged_task<void()> task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace fleetprof
