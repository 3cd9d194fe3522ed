#include "import/xla/ops/eager.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/spill.h"

namespace fleetprof {

absl::StatusOr<EagerCalls> EagerCalls::Find(const Trace& trace) {
  EagerCalls eager;
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    if (plane.kind != Plane::Kind::kHost || !trace.details->MayHave(p, "is_func")) continue;
    std::vector<EagerCalls> threads(plane.tracks.size());
    FP_RETURN_IF_ERROR(ParallelForUntilError(
        threads.size(), [&](size_t t) { return threads[t].AddThread(trace, p, t); }));
    for (EagerCalls& thread : threads) {
      eager.calls_.merge(thread.calls_);
      eager.launches_.merge(thread.launches_);
    }
  }
  return eager;
}

bool EagerCalls::Holds(size_t plane, size_t track, Picos time) const {
  const auto calls = calls_.find({plane, track});
  if (calls == calls_.end()) return false;
  const auto call = std::ranges::upper_bound(calls->second, time, {}, &Interval::end);
  return call != calls->second.end() && call->Holds(time);
}

absl::Status EagerCalls::AddThread(const Trace& trace, size_t plane, size_t track_index) {
  const Track& track = trace.planes[plane].tracks[track_index];
  std::vector<size_t> events;
  constexpr std::string_view kIsFunction[] = {"is_func"};
  FP_RETURN_IF_ERROR(trace.VisitEvents(plane, track_index, kIsFunction,
                                       [&](size_t event, std::span<const ArgumentView> found) {
                                         if (found[0].Integer() == 0) events.push_back(event);
                                       }));
  if (events.empty()) return absl::OkStatus();

  std::ranges::sort(events);
  SpillVector<Interval>& calls = calls_[{plane, track_index}];
  for (const size_t event : events) {
    if (calls.empty() || calls.back().end < track.start[event]) {
      calls.push_back({track.start[event], track.end(event)});
    }
    calls.back().end = std::max(calls.back().end, track.end(event));
  }
  constexpr std::string_view kCorrelation[] = {"correlation_id"};
  return trace.VisitEvents(plane, track_index, kCorrelation,
                           [&](size_t event, std::span<const ArgumentView> found) {
                             const std::optional<int64_t> id = found[0].Integer();
                             if (id && Holds(plane, track_index, track.start[event]))
                               launches_.insert(*id);
                           });
}

}  // namespace fleetprof
