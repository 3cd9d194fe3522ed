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

Picos MeanWaitOfLaunchedWork(const HostModel& model, Interval window) {
  const auto is_gpu = [&](const WorkUnit& unit) { return model.IsGpu(unit); };
  if (!std::ranges::all_of(model.units, is_gpu)) return 0;
  Picos mean = 0;
  for (const DeviceQueues& device : FindLaunchQueues(model, window)) {
    SpillVector<QueuedWork> work = device.AllWork();
    // The window may open with a gap.
    const Picos opening = std::min(window.begin, work[0].span.begin);
    work.insert(work.begin(), {{opening, opening}, QueuedWork::Launch::kUnknown, {}, {}});
    ForEachGap(work, device.usual, [&](Interval gap, GapCause cause, const QueuedWork&) {
      const Picos within = std::min(gap.end, window.end) - std::max(gap.begin, window.begin);
      if (cause == GapCause::kDependency && within > 0) mean += within / std::ssize(model.units);
    });
  }
  return mean;
}

}  // namespace fleetprof
