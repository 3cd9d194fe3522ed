#include "base/background_queue.h"

#include <algorithm>
#include <new>
#include <utility>

namespace fleetprof {
namespace {

constexpr auto kQuietTime = std::chrono::seconds(1);
// A task holds on to its data, so a viewer that is never quiet must not put them off for ever.
constexpr auto kLongestWait = std::chrono::seconds(5);
constexpr auto kTimeToFinish = std::chrono::seconds(3);

}  // namespace

BackgroundQueue::~BackgroundQueue() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  give_up_at_ = Clock::now() + kTimeToFinish;
  changed_.notify_all();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

void BackgroundQueue::Add(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (waiting_.empty()) first_added_ = now;
  start_at_ = std::min(now + kQuietTime, first_added_ + kLongestWait);
  waiting_.push_back(std::move(task));
  if (!thread_.joinable()) thread_ = std::thread(&BackgroundQueue::Run, this);
  changed_.notify_all();
}

void BackgroundQueue::Run() {
  std::unique_lock lock(mutex_);
  while (!stopping_ || (!waiting_.empty() && Clock::now() < give_up_at_)) {
    if (waiting_.empty()) {
      changed_.wait(lock);
    } else if (!stopping_ && Clock::now() < start_at_) {
      changed_.wait_until(lock, Clock::time_point(start_at_));
    } else {
      std::function<void()> task = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      try {
        std::exchange(task, nullptr)();
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it is left undone.
      }
      lock.lock();
    }
  }
}

}  // namespace fleetprof
