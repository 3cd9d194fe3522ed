#include "model/intervals.h"

#include <algorithm>

#include "base/spill.h"

namespace fleetprof {

Picos CoveredLength(SpillVector<Interval> intervals) {
  if (!std::ranges::is_sorted(intervals, {}, &Interval::begin)) {
    std::ranges::sort(intervals, {}, &Interval::begin);
  }
  Picos length = 0;
  Picos covered_until = -kMaxPicos;
  for (const Interval& interval : intervals) {
    length += std::max<Picos>(interval.end - std::max(interval.begin, covered_until), 0);
    covered_until = std::max(covered_until, interval.end);
  }
  return length;
}

}  // namespace fleetprof
