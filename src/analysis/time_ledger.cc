#include "analysis/time_ledger.h"

#include <algorithm>

#include "analysis/numbers.h"

namespace fleetprof {

TimeLedger::TimeLedger(std::span<const Interval> windows) {
  for (const Interval& window : windows) edges_.insert(edges_.end(), {window.begin, window.end});
  std::ranges::sort(edges_);
  edges_.erase(std::ranges::unique(edges_).begin(), edges_.end());
  running_until_.fill(now_);
}

std::optional<TimeLedger::Account> TimeLedger::AccountOf(const Label& label) {
  switch (label.activity) {
    case Activity::kCompute:
      if (label.yields) return kLoop;
      return label.is_framework_op ? kFrameworkOp : kCompute;
    case Activity::kCollective:
      return kCollective;
    case Activity::kInput:
      return label.is_framework_op ? kInputOp : kInput;
    case Activity::kTransfer:
      return kTransfer;
    case Activity::kCopy:
      return kCopy;
    case Activity::kCompile:
      return kCompile;
    default:
      return std::nullopt;
  }
}

void TimeLedger::Add(const Label& label, Interval span) {
  const std::optional<Account> account = AccountOf(label);
  if (!account) return;
  Settle(span.begin);
  running_until_[*account] = std::max(running_until_[*account], span.end);
  accounts_used_ = std::max<size_t>(accounts_used_, *account + 1);
}

void TimeLedger::Close() {
  if (!edges_.empty()) Settle(std::max(now_, edges_.back()));
}

Breakdown TimeLedger::Within(Interval window) const {
  const Totals& before = TotalsAt(window.begin);
  const Totals& after = TotalsAt(window.end);
  const auto spent = [&](Account account) { return after[account] - before[account]; };
  Picos busy = 0;
  for (size_t account = 0; account <= kLoop; ++account) busy += after[account] - before[account];
  return {.compute = ToMs(spent(kCompute) + spent(kFrameworkOp) + spent(kLoop)),
          .collectives = ToMs(spent(kCollective)),
          .input = ToMs(spent(kInputOp) + spent(kInput)),
          .device_to_device = ToMs(spent(kTransfer)),
          .copies = ToMs(spent(kCopy)),
          .compile = ToMs(spent(kCompile)),
          .idle = ToMs(window.length() - busy),
          .inside_collectives = ToMs(spent(kInsideCollective))};
}

void TimeLedger::Settle(Picos time) {
  while (totals_at_edges_.size() < edges_.size() && edges_[totals_at_edges_.size()] <= time) {
    Charge(edges_[totals_at_edges_.size()]);
    totals_at_edges_.push_back(totals_);
  }
  Charge(time);
}

// Nothing starts between now and `time`, so each account takes over where those above it end.
void TimeLedger::Charge(Picos time) {
  Picos charged_until = now_;
  for (size_t account = 0; account < accounts_used_ && charged_until < time; ++account) {
    const Picos until = std::max(charged_until, std::min(running_until_[account], time));
    totals_[account] += until - charged_until;
    charged_until = until;
  }
  totals_[kInsideCollective] += std::clamp(running_until_[kCollective], now_, time) - now_;
  now_ = time;
}

const TimeLedger::Totals& TimeLedger::TotalsAt(Picos edge) const {
  return totals_at_edges_[std::ranges::lower_bound(edges_, edge) - edges_.begin()];
}

}  // namespace fleetprof
