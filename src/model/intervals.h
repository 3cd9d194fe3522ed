#pragma once

#include <algorithm>
#include <optional>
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

inline constexpr Interval kAllTime{-kMaxPicos, 2 * kMaxPicos};

inline Interval Hull(Interval a, Interval b) {
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

inline void Extend(std::optional<Interval>& hull, Interval span) {
  hull = hull ? Hull(*hull, span) : span;
}

// Intervals that are in order and do not overlap.
struct Windows {
  std::vector<Interval> list;

  // The index of the first that ends after `time`.
  size_t FirstAfter(Picos time) const {
    return std::ranges::upper_bound(list, time, {}, &Interval::end) - list.begin();
  }

  bool Holds(Picos time) const {
    const size_t window = FirstAfter(time);
    return window < list.size() && list[window].begin <= time;
  }

  // Calls `visit(window, part)` for each part of the span that lies in one of them.
  template <typename Visit>
  void Clip(Interval span, const Visit& visit) const {
    for (size_t i = FirstAfter(span.begin); i < list.size() && list[i].begin <= span.end; ++i) {
      visit(i, Interval{std::max(span.begin, list[i].begin), std::min(span.end, list[i].end)});
    }
  }

  Picos Overlap(Interval span) const {
    Picos length = 0;
    Clip(span, [&](size_t, Interval part) { length += part.length(); });
    return length;
  }
};

// Time that several intervals share is counted once.
Picos CoveredLength(SpillVector<Interval> intervals);

}  // namespace fleetprof
