#include "analysis/job/message_bounds.h"
#include <absl/container/flat_hash_map.h>
#include <cmath>
#include "analysis/job/member.h"

namespace fleetprof {

std::optional<ClockDifference> CompareByMessages(const HostSummary& reference,
                                                 const HostSummary& other, double by_wall_clock) {
  double least = -HUGE_VAL;
  double most = HUGE_VAL;
  size_t messages = 0;
  for (const auto& [id, own] : reference.collectives) {
    const auto found = other.collectives.find(id);
    if (found == other.collectives.end() || !own.counts_calls ||
        own.end == Collective::End::kNeither || found->second.end == own.end)
      continue;
    const Calls& ours = own.by_unit.begin()->second;
    const Calls& theirs = found->second.by_unit.begin()->second;
    absl::flat_hash_map<int64_t, Interval> by_number;
    for (size_t call = 0; call < ours.sequence.size(); ++call)
      by_number[ours.sequence[call]] = ours.Whole(call);
    for (size_t call = 0; call < theirs.sequence.size(); ++call) {
      const auto same = by_number.find(theirs.sequence[call]);
      if (same == by_number.end()) continue;
      ++messages;
      if (own.end == Collective::End::kSender) {
        most = std::min<double>(most, theirs.blocked[call].end - same->second.begin);
      } else {
        least = std::max<double>(least, theirs.Whole(call).begin - same->second.end);
      }
    }
  }
  if (messages == 0 || least > most + kClockGrain) return std::nullopt;
  const bool has_both = std::isfinite(most - least);
  const bool fits = by_wall_clock >= least - kClockGrain && by_wall_clock <= most + kClockGrain;
  if (!fits && !has_both) return std::nullopt;
  const double difference = fits ? by_wall_clock : (least + most) / 2;
  const auto [near, far] = std::minmax({std::abs(most - difference), std::abs(difference - least)});
  return ClockDifference{difference, kClockGrain + (has_both ? far : near), messages};
}

}  // namespace fleetprof
