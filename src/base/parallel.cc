#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/container.h"

namespace fleetprof {
namespace {

struct Loop {
  const std::function<void(size_t)>* body;
  size_t count;
  const Loop* parent;  // The loop whose body runs this one, if any.
  size_t started = 0;
  size_t finished = 0;
  std::exception_ptr failure;
};

thread_local const Loop* running_loop = nullptr;

bool IsWithin(const Loop* inner, const Loop& outer) {
  while (inner != nullptr && inner != &outer) inner = inner->parent;
  return inner != nullptr;
}

class Pool {
 public:
  explicit Pool(size_t workers) {
    for (size_t i = 0; i < workers; ++i) std::thread([this] { Work(); }).detach();
  }

  void Run(Loop& loop) {
    std::unique_lock lock(mutex_);
    open_.push_back(&loop);
    changed_.notify_all();
    while (loop.started < loop.count) RunOne(loop, lock);
    // It helps only with what it waits for. Other work might need a lock that its caller holds.
    while (loop.finished < loop.count) {
      const auto inner =
          std::ranges::find_if(open_, [&](Loop* each) { return IsWithin(each, loop); });
      inner == open_.end() ? changed_.wait(lock) : RunOne(**inner, lock);
    }
  }

 private:
  // Workers join the oldest loop. Its caller may be inside a newer one, which it can finish alone.
  [[noreturn]] void Work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return !open_.empty(); });
      RunOne(*open_.front(), lock);
    }
  }

  void RunOne(Loop& loop, std::unique_lock<std::mutex>& lock) {
    const size_t index = loop.started++;
    if (loop.started == loop.count) std::erase(open_, &loop);
    lock.unlock();
    std::exception_ptr failure;
    const Loop* const outer = std::exchange(running_loop, &loop);
    try {
      (*loop.body)(index);
    } catch (...) {
      failure = std::current_exception();
    }
    running_loop = outer;
    lock.lock();
    if (!loop.failure) loop.failure = failure;
    if (++loop.finished == loop.count) changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Loop*> open_;  // Loops with calls not yet started.
};

size_t ChooseThreadCount() {
  if (const char* text = std::getenv("FLEETPROF_THREADS")) {
    const long wanted = std::strtol(text, nullptr, 10);
    if (wanted > 0) return std::min(wanted, 1024L);
  }
  return UsableCores();
}

}  // namespace

size_t ThreadCount() {
  static const size_t count = ChooseThreadCount();
  return count;
}

void ParallelFor(size_t count, const std::function<void(size_t)>& body) {
  if (count == 0) return;
  if (count == 1) return body(0);
  // Never destroyed: its threads run until the process ends.
  static Pool* const pool = new Pool(ThreadCount() - 1);
  Loop loop{.body = &body, .count = count, .parent = running_loop};
  pool->Run(loop);
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void AllAtOnce(std::initializer_list<std::function<void()>> tasks) {
  ParallelFor(tasks.size(), [&](size_t i) { tasks.begin()[i](); });
}

absl::Status ParallelForUntilError(size_t count, const std::function<absl::Status(size_t)>& body) {
  std::mutex mutex;
  std::atomic<size_t> first_failed = count;
  absl::Status first_error;
  ParallelFor(count, [&](size_t i) {
    if (i > first_failed) return;
    absl::Status status = body(i);
    if (status.ok()) return;
    const std::lock_guard lock(mutex);
    if (i > first_failed) return;
    first_failed = i;
    first_error = std::move(status);
  });
  return first_error;
}

void ConcurrentFor(size_t count, size_t threads, const std::function<void(size_t)>& body) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < count; i = next++) body(i);
  };
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < std::min(count, threads); ++i) {
    others.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& other : others) other.get();
}

void Slots::lock() {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [this] { return free_ > 0; });
  --free_;
}

void Slots::unlock() {
  const std::lock_guard lock(mutex_);
  ++free_;
  freed_.notify_one();
}

}  // namespace fleetprof
