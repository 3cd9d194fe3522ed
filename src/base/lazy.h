#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace fleetprof {

// A value that the first caller makes while others wait. If that throws, the next one tries.
template <typename T>
class Lazy {
 public:
  template <typename Make>
  const T& Get(const Make& make) const {
    if (!is_made()) {
      const std::lock_guard lock(mutex_);
      if (!value_) value_.emplace(make());
      is_made_ = true;
    }
    return *value_;  // NOLINT(bugprone-unchecked-optional-access)
  }

  bool is_made() const { return is_made_; }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
  mutable std::atomic<bool> is_made_ = false;
};

}  // namespace fleetprof
