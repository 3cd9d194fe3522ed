// Data parallelism on one shared pool of threads.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

#include "base/status.h"

namespace fleetprof {

// UsableCores when it is first called, or FLEETPROF_THREADS if that is a positive number.
size_t ThreadCount();

// Calls `body(i)` for each i in [0, count), and returns when all calls have. The caller takes
// part, so loops may nest and may be started from several threads at once. Calls begin in index
// order. If one throws, the rest still run and the first exception is rethrown here.
void ParallelFor(size_t count, const std::function<void(size_t)>& body);

// As ParallelFor, for tasks that differ.
void AllAtOnce(std::initializer_list<std::function<void()>> tasks);

// As ParallelFor, but calls after a failed one may be skipped. Returns the error of the lowest
// index, so the result does not depend on timing.
absl::Status ParallelForUntilError(size_t count, const std::function<absl::Status(size_t)>& body);

// As ParallelFor, for calls that mostly wait: it runs them on up to `threads` threads of its own.
void ConcurrentFor(size_t count, size_t threads, const std::function<void(size_t)>& body);

// Lets a number of threads in at a time, through std::lock_guard. It stands in for
// std::counting_semaphore, which can miss a wake-up in GCC 12's library.
class Slots {
 public:
  explicit Slots(size_t count) : free_(count) {}

  void lock();
  void unlock();

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  size_t free_;
};

}  // namespace fleetprof
