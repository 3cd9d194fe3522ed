#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "store/gcs/default_credentials.h"

namespace fleetprof::gcs {

// Keeps a token fresh. Threads that need a new one at the same time share one renewal, or its
// failure. Each renewal searches anew, so a running viewer picks up a login or a rotated key.
class TokenCache {
 public:
  using Result = absl::StatusOr<std::shared_ptr<const Token>>;

  // `search` holds until a server asks for credentials. After that it looks everywhere.
  explicit TokenCache(Search search) : search_(search) {}

  Result Get();

  // The token to try after `rejected` met a 401. It is the same one if there is no other.
  Result Replace(const std::shared_ptr<const Token>& rejected);

 private:
  // The wall clock, because a token also ages while a laptop sleeps.
  using Clock = std::chrono::system_clock;

  void Renew();

  std::mutex mutex_;
  Search search_;
  Result current_;
  Clock::time_point renew_at_;
  Clock::time_point expiry_;
};

}  // namespace fleetprof::gcs
