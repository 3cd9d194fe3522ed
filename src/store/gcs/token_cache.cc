#include "store/gcs/token_cache.h"

#include <algorithm>
#include <utility>

namespace fleetprof::gcs {
namespace {

constexpr std::chrono::seconds kRenewalMargin{225};
// How long a search that found no token stands, since one can take seconds.
constexpr std::chrono::seconds kSearchPause{10};

bool HasSecret(const absl::StatusOr<Token>& token) { return token.ok() && !token->secret.empty(); }

}  // namespace

TokenCache::Result TokenCache::Get() {
  const std::lock_guard lock(mutex_);
  // Anonymous access goes on until a server objects to it.
  const bool is_anonymous = current_.ok() && (*current_)->secret.empty();
  if (!is_anonymous && Clock::now() >= renew_at_) Renew();
  return current_;
}

TokenCache::Result TokenCache::Replace(const std::shared_ptr<const Token>& rejected) {
  const std::lock_guard lock(mutex_);
  const bool widened = std::exchange(search_, Search::kEverywhere) != Search::kEverywhere;
  const bool replaced_already = !current_.ok() || *current_ != rejected;
  if (!replaced_already && (!rejected->secret.empty() || widened || Clock::now() >= renew_at_)) {
    expiry_ = {};
    Renew();
  }
  return current_;
}

void TokenCache::Renew() {
  absl::StatusOr<Token> found = FindDefaultToken(search_);
  const Clock::time_point now = Clock::now();
  if (HasSecret(found)) {
    expiry_ = now + found->lifetime;
    // A token that is born inside the margin would otherwise be renewed for every request.
    renew_at_ =
        found->lifetime > kRenewalMargin ? expiry_ - kRenewalMargin : now + found->lifetime / 2;
  } else if (now < expiry_) {
    // The margin is there so that the old token outlasts an outage.
    renew_at_ = std::min(now + kSearchPause, expiry_);
    return;
  } else {
    renew_at_ = now + kSearchPause;
  }
  current_ = found.ok() ? Result(std::make_shared<const Token>(*std::move(found)))
                        : Result(found.status());
}

}  // namespace fleetprof::gcs
