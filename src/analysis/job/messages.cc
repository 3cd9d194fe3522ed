#include "analysis/job/messages.h"
#include <algorithm>
#include <map>
#include <set>

namespace fleetprof {
namespace {

struct LooseCall {
  enum Side : uint8_t { kSend, kReceive, kEither };
  Message::End id;
  Device device;
  Side side;
  double begin;
  double end;
  bool is_taken = false;

  bool MayMeet(const LooseCall& other) const {
    return device != other.device && (side == kEither || side != other.side);
  }
};

// In order of their starts.
std::vector<LooseCall> ListLooseCalls(std::span<const ProcessGroup> groups) {
  std::vector<LooseCall> calls;
  for (uint32_t g = 0; g < groups.size(); ++g) {
    const Collective& collective = *groups[g].collective;
    // With a stated layout, its peer is known, and is not in the session.
    if (groups[g].members.size() > 1 || !collective.IsSendOrReceive() ||
        collective.groups.count > 0)
      continue;
    const Member& member = groups[g].members[0];
    const LooseCall::Side side = collective.kind == "send"   ? LooseCall::kSend
                                 : collective.kind == "recv" ? LooseCall::kReceive
                                                             : LooseCall::kEither;
    for (uint32_t call = 0; call < member.size(); ++call)
      calls.push_back({{g, call}, member.device, side, member.Started(call), member.End(call)});
  }
  std::ranges::stable_sort(calls, {}, &LooseCall::begin);
  return calls;
}

std::set<std::pair<Device, Device>> FindNeighbours(std::span<const LooseCall> calls) {
  constexpr ptrdiff_t kReach = 8;
  std::map<std::pair<Device, Device>, size_t> votes;
  for (const LooseCall& call : calls) {
    const ptrdiff_t later =
        std::ranges::upper_bound(calls, call.end, {}, &LooseCall::begin) - calls.begin();
    for (ptrdiff_t i = later - 1; i >= std::max<ptrdiff_t>(later - kReach, 0); --i) {
      if (call.end - calls[i].begin > (call.end - call.begin) / 10) break;
      if (!call.MayMeet(calls[i]) || calls[i].end < call.begin) continue;
      ++votes[std::minmax(call.device, calls[i].device)];
      break;
    }
  }
  std::map<Device, size_t> most;
  for (const auto& [pair, count] : votes) {
    for (const Device device : {pair.first, pair.second})
      most[device] = std::max(most[device], count);
  }
  // Now and then two devices' calls meet by chance.
  std::set<std::pair<Device, Device>> neighbours;
  for (const auto& [pair, count] : votes) {
    if (4 * count >= std::min(most[pair.first], most[pair.second])) neighbours.insert(pair);
  }
  return neighbours;
}

// The less, the likelier. If a send has long been blocked, and it and a new receive both end at
// once, they belong together. Else a receive that waited took the last send to begin, and one that
// did not took the send that then ended soonest. Kernels that do both end together.
std::pair<int, double> Unlikeliness(const LooseCall& a, const LooseCall& b) {
  if (a.side == LooseCall::kEither || b.side == LooseCall::kEither)
    return {1, std::abs(a.end - b.end)};
  const auto [send, receive] = a.side == LooseCall::kSend ? std::tie(a, b) : std::tie(b, a);
  if (send.begin > receive.begin) return {1, receive.end - send.begin};
  const double lags = receive.end + send.end - 2 * receive.begin;
  return {lags < (receive.begin - send.begin) / 100 ? 0 : 2, lags};
}

}  // namespace

std::vector<Message> MatchLooseCalls(std::span<const ProcessGroup> groups) {
  // No more of a device's calls are open at once.
  constexpr size_t kMostOpen = 16;
  std::vector<LooseCall> calls = ListLooseCalls(groups);
  std::map<Device, std::vector<Device>> neighbours;
  for (const auto& [a, b] : FindNeighbours(calls)) {
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
  }
  std::map<Device, std::vector<size_t>> begun;
  std::vector<std::tuple<std::pair<int, double>, size_t, size_t>> candidates;
  for (size_t i = 0; i < calls.size(); ++i) {
    for (const Device neighbour : neighbours[calls[i].device]) {
      const std::vector<size_t>& theirs = begun[neighbour];
      for (const size_t other : std::span(theirs).last(std::min(theirs.size(), kMostOpen))) {
        if (calls[other].end + kClockGrain >= calls[i].begin && calls[i].MayMeet(calls[other]))
          candidates.emplace_back(Unlikeliness(calls[i], calls[other]), other, i);
      }
    }
    begun[calls[i].device].push_back(i);
  }
  std::ranges::sort(candidates);
  std::vector<Message> messages;
  for (const auto& [cost, a, b] : candidates) {
    if (calls[a].is_taken || calls[b].is_taken) continue;
    calls[a].is_taken = calls[b].is_taken = true;
    messages.push_back({calls[a].id, calls[b].id});
  }
  return messages;
}

}  // namespace fleetprof
