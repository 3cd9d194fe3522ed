#include "analysis/job/send_pairs.h"

#include <algorithm>
#include <map>

namespace fleetprof {
namespace {

struct CallEnd {
  double time;
  size_t member;
  size_t call;

  auto operator<=>(const CallEnd&) const = default;
};

// The members of other devices whose calls end nearest to this one, if they overlap it. A batch of
// sends and receives ends at one time, so there may be several.
std::vector<size_t> NearestPeers(std::span<const Member> members, std::span<const CallEnd> ends,
                                 CallEnd own) {
  constexpr ptrdiff_t kReach = 32;
  const ptrdiff_t at = std::ranges::lower_bound(ends, own) - ends.begin();
  const Member& member = members[own.member];
  std::vector<size_t> nearest;
  double least = HUGE_VAL;
  for (ptrdiff_t i = std::max<ptrdiff_t>(at - kReach, 0);
       i < std::min(at + kReach, std::ssize(ends)); ++i) {
    const Member& peer = members[ends[i].member];
    const double slack = member.uncertainty + peer.uncertainty;
    const bool overlaps = peer.Started(ends[i].call) <= own.time + slack &&
                          member.Started(own.call) <= ends[i].time + slack;
    const double distance = std::abs(ends[i].time - own.time);
    if (peer.device == member.device || !overlaps || distance > least) continue;
    if (distance < std::exchange(least, distance)) nearest.clear();
    nearest.push_back(ends[i].member);
  }
  return nearest;
}

// The peer that most of a sample of the member's calls choose.
std::optional<size_t> ChoosePeer(std::span<const Member> members, std::span<const CallEnd> ends,
                                 size_t index) {
  const Member& member = members[index];
  const size_t samples = std::min<size_t>(member.size(), 32);
  std::map<size_t, size_t> votes;
  for (size_t sample = 0; sample < samples; ++sample) {
    const size_t call = sample * member.size() / samples;
    for (const size_t peer : NearestPeers(members, ends, {member.End(call), index, call}))
      ++votes[peer];
  }
  const auto most =
      std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
  return most != votes.end() && 2 * most->second > samples ? std::optional(most->first)
                                                           : std::nullopt;
}

}  // namespace

std::vector<std::vector<size_t>> PairSendsAndReceives(std::span<const Member> members) {
  std::vector<CallEnd> ends;
  for (size_t m = 0; m < members.size(); ++m) {
    for (size_t call = 0; call < members[m].size(); ++call)
      ends.push_back({members[m].End(call), m, call});
  }
  std::ranges::sort(ends);
  std::vector<std::optional<size_t>> peers;
  for (size_t m = 0; m < members.size(); ++m) peers.push_back(ChoosePeer(members, ends, m));
  std::vector<std::vector<size_t>> pairs;
  for (size_t m = 0; m < members.size(); ++m) {
    if (!peers[m] || peers[*peers[m]] != m) {
      pairs.push_back({m});
    } else if (members[m].device < members[*peers[m]].device) {
      pairs.push_back({m, *peers[m]});
    }
  }
  return pairs;
}

}  // namespace fleetprof
