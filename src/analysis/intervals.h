#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "trace/trace.h"

namespace fleetprof {

struct Interval {
  Picos begin;
  Picos end;

  Picos length() const { return end - begin; }
  bool operator==(const Interval&) const = default;
};

// A set of instants: time that several things share is counted once.
class IntervalSet {
 public:
  IntervalSet() = default;
  // In any order.
  explicit IntervalSet(std::vector<Interval> intervals);

  // Intervals must come in order of their beginnings.
  void Append(Interval interval) {
    if (!intervals_.empty() && interval.begin <= intervals_.back().end) {
      intervals_.back().end = std::max(intervals_.back().end, interval.end);
    } else if (interval.length() > 0) {
      intervals_.push_back(interval);
    }
  }

  static IntervalSet Union(std::vector<IntervalSet> sets);
  IntervalSet Without(const IntervalSet& other) const;

  Picos Length() const;
  Picos LengthWithin(Interval window) const;

 private:
  static IntervalSet Merge(const IntervalSet& a, const IntervalSet& b);

  std::vector<Interval> intervals_;  // Sorted, with gaps between them.
};

}  // namespace fleetprof
