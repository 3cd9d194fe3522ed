#include "store/s3/credentials.h"

#include <fmt/core.h>

#include <algorithm>

namespace fleetprof::s3 {
namespace {

constexpr absl::Duration kRenewAhead = absl::Minutes(5);
// Keeps a source that fails, or hands out stale credentials, from being asked for every request.
constexpr absl::Duration kShortestPause = absl::Seconds(1);

}  // namespace

std::string Credentials::Describe() const {
  if (anonymous()) return fmt::format("anonymous ({})", origin);
  // No more than the end, in case the secret was put in its place.
  constexpr size_t kShown = 4;
  return fmt::format("access key ...{} from {}",
                     key_id.substr(key_id.size() - std::min(kShown, key_id.size())), origin);
}

absl::StatusOr<CredentialCache::Shared> CredentialCache::Get() {
  std::unique_lock lock(mutex_);
  renewed_.wait(lock, [&] { return !renewing_ || IsUsable(); });
  if (!renewing_ && absl::Now() >= renew_at_) {
    renewing_ = true;
    lock.unlock();
    absl::StatusOr<Credentials> found = find_();
    lock.lock();
    Keep(std::move(found));
    renewing_ = false;
    renewed_.notify_all();
  }
  if (!current_) return failure_;
  return current_;
}

void CredentialCache::Keep(absl::StatusOr<Credentials> found) {
  if (found.ok() && !(found->anonymous() && IsUsable())) {
    current_ = std::make_shared<const Credentials>(*std::move(found));
  } else if (!IsUsable()) {
    current_ = nullptr;
    failure_ = found.status();
  }
  const absl::Time now = absl::Now();
  const absl::Duration left = current_ ? current_->expires - now : absl::ZeroDuration();
  renew_at_ = now + std::max({left - kRenewAhead, left / 2, kShortestPause});
}

void CredentialCache::Discard(const Shared& refused) {
  const std::lock_guard lock(mutex_);
  if (current_ != refused) return;
  current_ = nullptr;
  renew_at_ = absl::InfinitePast();
}

}  // namespace fleetprof::s3
