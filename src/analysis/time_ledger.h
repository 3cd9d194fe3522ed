#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "analysis/breakdown.h"

namespace fleetprof {

// Gives each instant of one unit to the activity of highest priority that runs then. It keeps
// running totals at the edges of the windows that will be asked about, and nothing for an event.
class TimeLedger {
 public:
  explicit TimeLedger(std::span<const Interval> windows);

  // Events must come in order of their starts.
  void Add(const Label& label, Interval span);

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

  static std::optional<Account> AccountOf(const Label& label);
  void Settle(Picos time);
  void Charge(Picos time);
  const Totals& TotalsAt(Picos edge) const;

  std::vector<Picos> edges_;
  std::vector<Totals> totals_at_edges_;  // For those that time has passed.
  Picos now_ = -kMaxPicos;
  Totals totals_{};
  std::array<Picos, kInsideCollective> running_until_;
  size_t accounts_used_ = 0;  // The others have nothing to charge.
};

}  // namespace fleetprof
