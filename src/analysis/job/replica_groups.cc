#include "analysis/job/replica_groups.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <queue>

namespace fleetprof {
namespace {

// When a member's calls end, near each of a few moments that are the same for all.
constexpr size_t kProbes = 15;
using Rhythm = std::array<double, kProbes>;

std::vector<Rhythm> RhythmsOf(std::span<const Member> members) {
  double begin = -HUGE_VAL;
  double end = HUGE_VAL;
  for (const Member& member : members) {
    begin = std::max(begin, member.End(0));
    end = std::min(end, member.End(member.size() - 1));
  }
  if (begin > end) std::swap(begin, end);
  std::vector<Rhythm> rhythms(members.size());
  for (size_t m = 0; m < members.size(); ++m) {
    for (size_t probe = 0; probe < kProbes; ++probe) {
      const double time = begin + (end - begin) * (probe + 0.5) / kProbes;
      rhythms[m][probe] = members[m].End(members[m].EndingNearest(time));
    }
  }
  return rhythms;
}

// A median, since a probe between two calls may pick one for each member.
double Distance(Rhythm a, const Rhythm& b) {
  for (size_t probe = 0; probe < kProbes; ++probe) a[probe] = std::abs(a[probe] - b[probe]);
  std::nth_element(a.begin(), a.begin() + kProbes / 2, a.end());
  return a[kProbes / 2];
}

// Whether Distance is at most that, many times more quickly.
bool IsWithin(const Rhythm& a, const Rhythm& b, double distance) {
  size_t near = 0;
  for (size_t probe = 0; probe < kProbes; ++probe)
    near += std::abs(a[probe] - b[probe]) <= distance;
  return near > kProbes / 2;
}

// Members of one group leave within the time of the transfer. Accelerators do so far closer
// together.
double WidestPlausibleDistance(const Member& member) {
  Picos shortest = kMaxPicos;
  for (const Interval& call : member.calls->blocked) shortest = std::min(shortest, call.length());
  return static_cast<double>(shortest) / (member.is_cpu ? 1 : 4);
}

}  // namespace

std::vector<std::vector<size_t>> SplitIntoGroups(std::span<const Member> members,
                                                 const GroupLayout& layout) {
  std::vector<size_t> left(members.size());
  std::iota(left.begin(), left.end(), 0);
  if (HoldsAll(layout, members.size())) return {left};

  // With hosts missing, the nearest may be strangers.
  const bool all_present = layout.size > 0 &&
                           members.size() >= std::max<size_t>(layout.count, 2) * layout.size &&
                           members.size() % layout.size == 0;
  std::vector<double> widest(members.size(), HUGE_VAL);
  if (!all_present) std::ranges::transform(members, widest.begin(), WidestPlausibleDistance);
  const std::vector<Rhythm> rhythms = RhythmsOf(members);
  std::vector<std::vector<size_t>> groups;
  while (!left.empty()) {
    const size_t first = left.front();
    std::vector<std::pair<double, size_t>> near;
    // Parallel groups of accelerators may end together too. Then they wait for the same rank, and
    // cutting them apart would be a guess.
    const auto tie_at = [widest_tie = WidestPlausibleDistance(members[first])](double farthest) {
      return std::min(4 * farthest + kClockGrain, widest_tie);
    };
    std::priority_queue<double> nearest;
    double reach = HUGE_VAL;  // No one who is farther can be in the group.
    for (const size_t m : left) {
      const bool shares_clock = members[m].device.host == members[first].device.host;
      const double slack = shares_clock ? 0 : members[m].uncertainty + members[first].uncertainty;
      const double most = std::min(std::min(widest[first], widest[m]) + slack, reach);
      if (!IsWithin(rhythms[first], rhythms[m], most)) continue;
      nearest.push(near.emplace_back(Distance(rhythms[first], rhythms[m]), m).first);
      if (nearest.size() > layout.size) nearest.pop();
      if (layout.size > 0 && nearest.size() == layout.size)
        reach = std::max(nearest.top(), tie_at(nearest.top()));
    }
    size_t size = layout.size == 0 ? near.size() : std::min(layout.size, near.size());
    std::ranges::sort(near);
    const double tie = tie_at(near[size - 1].first);
    while (size > 1 && size < near.size() && !members[first].is_cpu && near[size].first <= tie)
      ++size;
    std::vector<size_t>& group = groups.emplace_back();
    for (size_t i = 0; i < size; ++i) group.push_back(near[i].second);
    std::ranges::sort(group);
    std::erase_if(left, [&](size_t m) { return std::ranges::binary_search(group, m); });
  }
  return groups;
}

}  // namespace fleetprof
