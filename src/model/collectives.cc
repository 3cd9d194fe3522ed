#include "model/collectives.h"

#include <algorithm>

namespace fleetprof {

size_t NearestEnd(const std::vector<Interval>& calls, double time) {
  const auto end_of = [](const Interval& call) { return static_cast<double>(call.end); };
  const size_t after = std::ranges::lower_bound(calls, time, {}, end_of) - calls.begin();
  if (after == 0) return 0;
  if (after == calls.size()) return after - 1;
  return time - end_of(calls[after - 1]) < end_of(calls[after]) - time ? after - 1 : after;
}

}  // namespace fleetprof
