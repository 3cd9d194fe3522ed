#pragma once

#include <absl/time/clock.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/status.h"

namespace fleetprof::s3 {

struct Credentials {
  std::string key_id;  // Empty if there are none, and requests go unsigned.
  std::string secret;
  std::string session_token;
  absl::Time expires = absl::InfiniteFuture();
  // Where they come from, or why there are none, in words. It holds no secret.
  std::string origin;

  bool anonymous() const { return key_id.empty(); }
  // "access key ...WXYZ from profile 'dev'".
  std::string Describe() const;
};

// Keeps credentials, and renews them before they expire. One thread renews; the others go on with
// the old ones while those last, and otherwise wait for its result. Thread-safe.
class CredentialCache {
 public:
  using Shared = std::shared_ptr<const Credentials>;

  explicit CredentialCache(std::function<absl::StatusOr<Credentials>()> find)
      : find_(std::move(find)) {}

  absl::StatusOr<Shared> Get();

  // Has the next Get look again, unless `refused` have been replaced already.
  void Discard(const Shared& refused);

 private:
  bool IsUsable() const { return current_ && absl::Now() < current_->expires; }
  void Keep(absl::StatusOr<Credentials> found);

  const std::function<absl::StatusOr<Credentials>()> find_;
  std::mutex mutex_;
  std::condition_variable renewed_;
  bool renewing_ = false;
  Shared current_;
  absl::Status failure_;  // Why there is no `current_`.
  absl::Time renew_at_ = absl::InfinitePast();
};

}  // namespace fleetprof::s3
