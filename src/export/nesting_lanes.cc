#include "export/nesting_lanes.h"

namespace fleetprof {
namespace {

constexpr size_t kNestedLanes = 8;

}  // namespace

size_t NestingLanes::Place(int64_t begin, int64_t end) {
  for (size_t lane = 0; lane < kNestedLanes; ++lane) {
    if (lane == open_ends_.size()) open_ends_.emplace_back();
    std::vector<int64_t>& open = open_ends_[lane];
    while (!open.empty() && open.back() <= begin) open.pop_back();
    if (open.empty() || end <= open.back()) {
      open.push_back(end);
      return lane;
    }
  }
  size_t lane = kNestedLanes + flat_lanes_.size();
  if (!flat_lanes_.empty() && flat_lanes_.top().first <= begin) {
    lane = flat_lanes_.top().second;
    flat_lanes_.pop();
  }
  flat_lanes_.emplace(end, lane);
  return lane;
}

}  // namespace fleetprof
