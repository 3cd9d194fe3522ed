#include "analysis/job/causes.h"

#include <algorithm>
#include <map>

#include "model/numbers.h"

namespace fleetprof {
namespace {

using Place = Contributor::Place;

double UsualTime(PeerHosts peers, const Contributor& contributor) {
  // A sample of the peers gives their median closely enough.
  constexpr size_t kMostPeers = 32;
  std::vector<double> times(std::min(peers.size(), kMostPeers));
  for (size_t i = 0; i < times.size(); ++i) {
    const auto& contributors = peers[i * peers.size() / times.size()]->self_times.contributors;
    const auto found = contributors.find(contributor);
    if (found != contributors.end()) times[i] = found->second;
  }
  return Median(times);
}

}  // namespace

std::vector<Cause> CompareWithPeers(const HostSummary& late, PeerHosts peers) {
  std::vector<Cause> differences;
  if (peers.empty()) return differences;
  for (const auto& [contributor, ms] : late.self_times.contributors) {
    differences.push_back({contributor, ms, UsualTime(peers, contributor)});
  }
  std::ranges::stable_sort(differences, std::greater(), &Cause::ExcessMs);
  return differences;
}

std::vector<Cause> CompareWithOtherUnits(const HostSummary& host, int32_t unit) {
  if (host.self_times.units.empty()) return {};
  const UnitExcess& excess = host.self_times.units[unit];
  if (excess.op.empty()) return {};
  return {{{Place::kOp, excess.op, Activity::kCompute}, excess.op_ms, excess.others_op_ms}};
}

}  // namespace fleetprof
