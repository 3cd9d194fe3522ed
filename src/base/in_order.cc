#include "base/in_order.h"

namespace fleetprof {

bool BlockTurns::AwaitTurn(size_t block) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return IsTurnOf(block) || !status_.ok(); });
  return status_.ok();
}

void BlockTurns::PassOn() {
  const std::lock_guard lock(mutex_);
  ++next_;
  changed_.notify_all();
}

void BlockTurns::GiveUp(const absl::Status& error) {
  const std::lock_guard lock(mutex_);
  status_.Update(error);
  changed_.notify_all();
}

absl::Status BlockTurns::status() {
  const std::lock_guard lock(mutex_);
  return status_;
}

}  // namespace fleetprof
