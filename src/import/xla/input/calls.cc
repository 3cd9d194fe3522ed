#include "import/xla/input/calls.h"

#include <algorithm>

#include "base/spill.h"
#include "model/nesting.h"

namespace fleetprof {

bool RunsAhead(std::string_view kind) {
  constexpr std::string_view kMarks[] = {"Prefetch", "Parallel", "MapAndBatch", "ParseExample",
                                         "DataService"};
  return std::ranges::any_of(kMarks, [&](auto mark) { return kind.find(mark) != kind.npos; });
}

SpillVector<NestedCall> NestCalls(const Track& track, const std::vector<bool>& type_counts) {
  SpillVector<NestedCall> calls;
  Nesting<uint32_t> nesting(track);
  for (uint32_t event = 0; event < track.size(); ++event) {
    if (!type_counts[track.type[event]]) continue;
    calls.push_back({event, track.duration[event]});
    nesting.Enter(event, {}, Family::kSpans, calls.size() - 1,
                  [&](uint32_t caller, Interval, Picos time) {
                    calls[caller].self -= time;
                    calls.back().caller = caller;
                  });
  }
  return calls;
}

const NestedCall* FindCall(std::span<const NestedCall> calls, size_t event) {
  const auto found = std::ranges::lower_bound(calls, event, {}, &NestedCall::event);
  return found != calls.end() && found->event == event ? &*found : nullptr;
}

}  // namespace fleetprof
