#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "analysis/host/breakdown.h"

namespace fleetprof {

// Gives each instant of one unit to the activity of highest priority that runs then. It keeps
// running totals at the edges of the windows that will be asked about, and nothing for an event.
class TimeLedger {
 public:
  explicit TimeLedger(std::span<const Interval> windows);

  // Events must come in order of their starts.
  void Add(const Label& label, Interval span) {
    const Account account = AccountOf(label);
    if (account == kCount) return;
    if (span.begin >= next_edge_) PassEdges(span.begin);
    Charge(span.begin);
    running_until_[account] = std::max(running_until_[account], span.end);
    running_ |= 1U << account;
  }

  // Call it after the last event, and before Within.
  void Close();

  // `window` is one of those given at the start.
  Breakdown Within(Interval window) const;

 private:
  // Up to kLoop, in order of priority.
  enum Account {
    kCompute,
    kInputOp,
    kFrameworkOp,
    kCollective,
    kInput,
    kTransfer,
    kCopy,
    kCompile,
    kLoop,
    kInsideCollective,
    kCount
  };
  using Totals = std::array<Picos, kCount>;

  // kCount for what is no work.
  static Account AccountOf(const Label& label) {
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
        return kCount;
    }
  }

  // Nothing starts between now and `time`, so each account takes over where those above it end.
  void Charge(Picos time) {
    Picos charged_until = now_;
    for (unsigned rest = running_; rest != 0; rest &= rest - 1) {
      const int account = std::countr_zero(rest);
      const Picos own_until = std::min(running_until_[account], time);
      totals_[account] += std::max<Picos>(own_until - charged_until, 0);
      charged_until = std::max(charged_until, own_until);
      running_ &= ~(unsigned{own_until < time} << account);
    }
    totals_[kInsideCollective] += std::clamp(running_until_[kCollective], now_, time) - now_;
    now_ = time;
  }

  void PassEdges(Picos time);
  const Totals& TotalsAt(Picos edge) const;

  std::vector<Picos> edges_;
  std::vector<Totals> totals_at_edges_;  // For those that time has passed.
  Picos next_edge_ = INT64_MIN;
  Picos now_ = -kMaxPicos;
  Totals totals_{};
  std::array<Picos, kInsideCollective> running_until_;
  unsigned running_ = 0;  // A bit for each account that may have time to charge.
};

}  // namespace fleetprof
