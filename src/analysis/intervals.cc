#include "analysis/intervals.h"

namespace fleetprof {

IntervalSet::IntervalSet(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  for (const Interval& interval : intervals) Append(interval);
}

// In rounds of pairs, so that k sets cost log k passes.
IntervalSet IntervalSet::Union(std::vector<IntervalSet> sets) {
  std::erase_if(sets, [](const IntervalSet& set) { return set.intervals_.empty(); });
  for (size_t stride = 1; stride < sets.size(); stride *= 2) {
    for (size_t i = 0; i + stride < sets.size(); i += 2 * stride) {
      sets[i] = Merge(sets[i], std::exchange(sets[i + stride], {}));
    }
  }
  return sets.empty() ? IntervalSet() : std::move(sets.front());
}

IntervalSet IntervalSet::Merge(const IntervalSet& a, const IntervalSet& b) {
  IntervalSet merged;
  auto next = b.intervals_.begin();
  for (const Interval& interval : a.intervals_) {
    while (next != b.intervals_.end() && next->begin < interval.begin) merged.Append(*next++);
    merged.Append(interval);
  }
  while (next != b.intervals_.end()) merged.Append(*next++);
  return merged;
}

IntervalSet IntervalSet::Without(const IntervalSet& other) const {
  IntervalSet rest;
  auto first_cut = other.intervals_.begin();
  for (Interval interval : intervals_) {
    while (first_cut != other.intervals_.end() && first_cut->end <= interval.begin) ++first_cut;
    for (auto cut = first_cut; cut != other.intervals_.end() && cut->begin < interval.end; ++cut) {
      if (cut->begin > interval.begin) rest.Append({interval.begin, cut->begin});
      interval.begin = cut->end;
    }
    if (interval.length() > 0) rest.Append(interval);
  }
  return rest;
}

Picos IntervalSet::Length() const {
  Picos length = 0;
  for (const Interval& interval : intervals_) length += interval.length();
  return length;
}

Picos IntervalSet::LengthWithin(Interval window) const {
  Picos length = 0;
  for (auto at = std::ranges::upper_bound(intervals_, window.begin, {}, &Interval::end);
       at != intervals_.end() && at->begin < window.end; ++at) {
    length += std::min(at->end, window.end) - std::max(at->begin, window.begin);
  }
  return length;
}

}  // namespace fleetprof
