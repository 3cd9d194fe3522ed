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

void TimeLedger::Add(const Label& label, Interval span) {
  Account account = label.yields ? kYieldingCompute : kCompute;
  if (label.activity == Activity::kCollective) account = kCollective;
  if (label.activity == Activity::kInput) account = kInput;
  if (label.activity == Activity::kCopy) account = kCopy;
  if (account == kCompute && label.activity != Activity::kCompute) return;
  Settle(span.begin);
  running_until_[account] = std::max(running_until_[account], span.end);
}

void TimeLedger::Close() {
  if (!edges_.empty()) Settle(std::max(now_, edges_.back()));
}

Breakdown TimeLedger::Within(Interval window) const {
  const Totals& before = TotalsAt(window.begin);
  const Totals& after = TotalsAt(window.end);
  const auto spent = [&](Account account) { return after[account] - before[account]; };
  const Picos compute = spent(kCompute) + spent(kYieldingCompute);
  const Picos busy = compute + spent(kCollective) + spent(kInput) + spent(kCopy);
  return {.compute = ToMs(compute),
          .collectives = ToMs(spent(kCollective)),
          .input = ToMs(spent(kInput)),
          .copies = ToMs(spent(kCopy)),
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
  for (size_t account = 0; account < running_until_.size(); ++account) {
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
