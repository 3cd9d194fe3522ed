#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace fleetprof {

// Spreads spans over lanes, in each of which any two either nest or lie apart. Spans that already
// do so all stay in lane 0.
class NestingLanes {
 public:
  // Spans come in the order of their beginnings. A new lane gets the next number.
  size_t Place(int64_t begin, int64_t end);

 private:
  using Busy = std::pair<int64_t, size_t>;  // Until when, and which lane.

  // The ends of the open spans in each of the first few lanes, outermost first.
  std::vector<std::vector<int64_t>> open_ends_;
  // Further lanes hold one span at a time, so that thousands of them cost no search.
  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> flat_lanes_;
};

}  // namespace fleetprof
