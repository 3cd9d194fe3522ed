#include "tracer/scheduler.h"

#include <pthread.h>

#include <thread>

namespace fleetprof::tracer {

Scheduler& Scheduler::Timers() {
  static auto* const timers = new Scheduler("tracer timers");
  return *timers;
}

Scheduler& Scheduler::Worker() {
  static auto* const worker = new Scheduler("tracer worker");
  return *worker;
}

Scheduler::Scheduler(const char* thread_name) {
  std::thread([this, thread_name] {
    pthread_setname_np(pthread_self(), thread_name);
    Run();
  }).detach();
}

Scheduler::TaskId Scheduler::At(Clock::time_point time, std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  const auto added = tasks_.emplace(TaskId(time, ++added_), std::move(task)).first;
  if (added == tasks_.begin()) changed_.notify_one();
  return added->first;
}

void Scheduler::Cancel(TaskId id) {
  std::unique_lock lock(mutex_);
  const auto task = tasks_.extract(id);
  lock.unlock();  // What the task holds may call back as it is destroyed.
}

void Scheduler::Run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return !tasks_.empty(); });
    if (const Clock::time_point due = tasks_.begin()->first.first; due > Clock::now()) {
      changed_.wait_until(lock, due);
      continue;
    }
    auto task = tasks_.extract(tasks_.begin());
    lock.unlock();
    task.mapped()();
    task = {};
    lock.lock();
  }
}

}  // namespace fleetprof::tracer
