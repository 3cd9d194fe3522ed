#include "session/discovery/overlaps.h"

#include <algorithm>
#include <numeric>

namespace fleetprof {
namespace {

struct Overlap {
  double share;
  size_t first;
  size_t second;
};

// The pairs that overlap, best first.
std::vector<Overlap> Overlaps(const std::vector<TimedHosts>& parts) {
  std::vector<size_t> by_start(parts.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  std::ranges::stable_sort(by_start, {}, [&](size_t i) { return parts[i].window.start_unix_ns; });
  std::vector<Overlap> overlaps;
  for (auto first = by_start.begin(); first != by_start.end(); ++first) {
    const CaptureWindow& a = parts[*first].window;
    for (auto second = first + 1; second != by_start.end(); ++second) {
      const CaptureWindow& b = parts[*second].window;
      if (!MayOverlap(a, b)) break;
      overlaps.push_back({SharedPart(a, b), *first, *second});
    }
  }
  std::ranges::stable_sort(overlaps, std::greater(), &Overlap::share);
  return overlaps;
}

}  // namespace

bool AreDisjoint(const HostSet& a, const HostSet& b) {
  const auto& [fewer, more] = a.size() < b.size() ? std::tie(a, b) : std::tie(b, a);
  return std::ranges::none_of(fewer, [&all = more](const auto& h) { return all.contains(h); });
}

double SharedPart(const CaptureWindow& a, const CaptureWindow& b) {
  const auto [first_start, last_start] = std::minmax(a.start_unix_ns, b.start_unix_ns);
  const auto [first_stop, last_stop] = std::minmax(a.stop_unix_ns, b.stop_unix_ns);
  return static_cast<double>(first_stop - last_start) /
         static_cast<double>(last_stop - first_start + 1);
}

std::vector<std::vector<size_t>> GroupByOverlap(std::vector<TimedHosts> parts) {
  std::vector<size_t> leader(parts.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto leader_of = [&](size_t i) {
    while (leader[i] != i) i = leader[i] = leader[leader[i]];
    return i;
  };
  for (const Overlap& overlap : Overlaps(parts)) {
    const size_t a = leader_of(overlap.first);
    const size_t b = leader_of(overlap.second);
    if (a == b || !AreDisjoint(parts[a].hosts, parts[b].hosts)) continue;
    parts[a].hosts.merge(parts[b].hosts);
    leader[b] = a;
  }
  std::vector<std::vector<size_t>> groups(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) groups[leader_of(i)].push_back(i);
  std::erase_if(groups, [](const std::vector<size_t>& group) { return group.empty(); });
  return groups;
}

}  // namespace fleetprof
