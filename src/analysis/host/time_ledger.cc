#include "analysis/host/time_ledger.h"

#include <algorithm>

#include "model/numbers.h"

namespace fleetprof {

TimeLedger::TimeLedger(std::span<const Interval> windows) {
  for (const Interval& window : windows) edges_.insert(edges_.end(), {window.begin, window.end});
  std::ranges::sort(edges_);
  edges_.erase(std::ranges::unique(edges_).begin(), edges_.end());
  running_until_.fill(now_);
  totals_at_edges_.reserve(edges_.size());
}

void TimeLedger::Close() {
  if (!edges_.empty()) PassEdges(edges_.back());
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

void TimeLedger::PassEdges(Picos time) {
  while (totals_at_edges_.size() < edges_.size()) {
    next_edge_ = edges_[totals_at_edges_.size()];
    if (next_edge_ > time) return;
    Charge(next_edge_);
    totals_at_edges_.push_back(totals_);
  }
  next_edge_ = INT64_MAX;
}

const TimeLedger::Totals& TimeLedger::TotalsAt(Picos edge) const {
  return totals_at_edges_[std::ranges::lower_bound(edges_, edge) - edges_.begin()];
}

}  // namespace fleetprof
