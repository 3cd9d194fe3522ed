#include "analysis/host/device_gaps.h"

namespace fleetprof {

std::string_view NameOf(GapCause cause) {
  constexpr std::string_view kNames[] = {"late launch", "dependency", "launch overhead", "unknown"};
  return kNames[static_cast<size_t>(cause)];
}

void ForEachGap(std::span<const QueuedWork> work, LaunchCost usual,
                const std::function<void(Interval, GapCause, const QueuedWork& next)>& visit) {
  if (work.empty()) return;
  Picos busy_until = work[0].span.begin;
  for (const QueuedWork& next : work) {
    Picos from = std::exchange(busy_until, std::max(busy_until, next.span.end));
    const auto explain_until = [&](Picos until, GapCause cause) {
      until = std::min(until, next.span.begin);
      if (until > from) visit({std::exchange(from, until), until}, cause, next);
    };
    if (next.launch == QueuedWork::Launch::kUnknown)
      explain_until(next.span.begin, GapCause::kUnknown);
    Picos ready = from;
    if (next.launch == QueuedWork::Launch::kRecorded) {
      const Picos handed_over = std::min(next.call.end, next.span.begin);
      explain_until(std::max(next.call.begin, handed_over - usual.call), GapCause::kLateLaunch);
      ready = std::max(from, next.call.end);
    }
    explain_until(next.span.begin - ready <= usual.latency ? next.span.begin : ready,
                  GapCause::kOverhead);
    explain_until(next.span.begin, GapCause::kDependency);
  }
}

}  // namespace fleetprof
