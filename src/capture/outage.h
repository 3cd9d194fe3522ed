#pragma once

#include <functional>
#include <mutex>

#include "base/status.h"

namespace fleetprof {

// Remembers that a store was unreachable, so that a thousand files do not each wait out their own
// retries. Thread-safe.
class Outage {
 public:
  // Calls `use_store`, unless an earlier call gave UNAVAILABLE: then that error is the result.
  absl::Status UnlessKnown(const std::function<absl::Status()>& use_store) {
    std::unique_lock lock(mutex_);
    if (!error_.ok()) return error_;
    lock.unlock();
    absl::Status status = use_store();
    lock.lock();
    if (absl::IsUnavailable(status)) error_ = status;
    return status;
  }

 private:
  std::mutex mutex_;
  absl::Status error_;
};

}  // namespace fleetprof
