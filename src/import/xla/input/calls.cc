#include "import/xla/input/calls.h"

#include <algorithm>

#include "base/spill.h"

namespace fleetprof {

bool RunsAhead(std::string_view kind) {
  constexpr std::string_view kMarks[] = {"Prefetch", "Parallel", "MapAndBatch", "ParseExample",
                                         "DataService"};
  return std::ranges::any_of(kMarks, [&](auto mark) { return kind.find(mark) != kind.npos; });
}

SpillVector<NestedCall> NestCalls(const Track& track, const std::vector<bool>& type_counts) {
  SpillVector<NestedCall> calls;
  std::optional<uint32_t> open;
  for (uint32_t event = 0; event < track.size(); ++event) {
    if (!type_counts[track.type[event]]) continue;
    while (open && track.end(calls[*open].event) < track.end(event)) open = calls[*open].caller;
    if (open) calls[*open].self = std::max<Picos>(calls[*open].self - track.duration[event], 0);
    calls.push_back({event, track.duration[event], open});
    open = calls.size() - 1;
  }
  return calls;
}

const NestedCall* FindCall(std::span<const NestedCall> calls, size_t event) {
  const auto found = std::ranges::lower_bound(calls, event, {}, &NestedCall::event);
  return found != calls.end() && found->event == event ? &*found : nullptr;
}

}  // namespace fleetprof
