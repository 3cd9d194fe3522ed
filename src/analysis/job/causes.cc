#include "analysis/job/causes.h"

#include <algorithm>
#include <map>

#include "model/numbers.h"

namespace fleetprof {
namespace {

using Place = Contributor::Place;

double UsualTime(Peers peers, const Contributor& contributor) {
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

std::vector<Cause> CompareWithPeers(const HostSummary& late, Peers peers) {
  std::vector<Cause> differences;
  if (peers.empty()) return differences;
  for (const auto& [contributor, ms] : late.self_times.contributors) {
    differences.push_back({contributor, ms, UsualTime(peers, contributor)});
  }
  std::ranges::stable_sort(differences, std::greater(), &Cause::ExcessMs);
  return differences;
}

std::optional<Cause> ChooseCause(std::span<const Cause> differences, double lost_ms) {
  std::map<Place, Cause> worst;
  const double enough = lost_ms / 2;
  double ops_excess = 0;
  for (const Cause& each : differences) {
    const Place place = each.contributor.place;
    if (place == Place::kOp) ops_excess += each.ExcessMs();
    // Background work that is far longer than the delay runs beside the step, not in its way.
    if (place == Place::kOtherThread && each.ExcessMs() > 2 * lost_ms) continue;
    if (each.contributor.activity == Activity::kInput && each.ExcessMs() >= enough) return each;
    worst.try_emplace(place, each);
  }

  // A slow device spreads the delay over many ops, and the step's thread merely waits for them.
  if (ops_excess >= enough) return worst[Place::kOp];
  if (worst[Place::kStepThread].ExcessMs() >= enough / 2) return worst[Place::kStepThread];
  for (const Place place : {Place::kOp, Place::kPythonFunction, Place::kOtherThread}) {
    if (worst[place].ExcessMs() >= enough) return worst[place];
  }
  return std::nullopt;
}

std::optional<Cause> CauseOnUnit(const HostSummary& host, int32_t unit, double lost_ms) {
  if (host.self_times.units.empty()) return std::nullopt;
  const UnitExcess& excess = host.self_times.units[unit];
  if (excess.total_ms < lost_ms / 2) return std::nullopt;
  return Cause{{Place::kOp, excess.op, Activity::kCompute}, excess.op_ms, excess.others_op_ms};
}

}  // namespace fleetprof
