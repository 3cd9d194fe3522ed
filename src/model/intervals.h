#pragma once

#include <vector>

#include "base/spill.h"
#include "model/trace.h"

namespace fleetprof {

struct Interval {
  Picos begin;
  Picos end;

  Picos length() const { return end - begin; }
  bool Holds(Picos time) const { return time >= begin && time < end; }
  bool operator==(const Interval&) const = default;
};

// Time that several intervals share is counted once.
Picos CoveredLength(SpillVector<Interval> intervals);

}  // namespace fleetprof
