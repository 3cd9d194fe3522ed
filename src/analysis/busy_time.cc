#include "analysis/busy_time.h"

#include <algorithm>

#include "analysis/tracks.h"

namespace fleetprof {

BusyTime::BusyTime(const Trace& trace, const Labels& labels) : by_unit_(labels.unit_count()) {
  ForEachInOrder(LabelledTracks(trace, labels), [&](const LabelledTrack& labelled, size_t event) {
    const Track& track = *labelled.track;
    const Label& label = labelled.labels[track.type[event]];
    if (label.activity != Activity::kCompute || label.yields || label.unit < 0) return;
    std::vector<Stretch>& stretches = by_unit_[label.unit];
    if (stretches.empty() || track.start[event] > stretches.back().span.end) {
      stretches.push_back(
          {{track.start[event], track.end(event)},
           stretches.empty() ? 0 : stretches.back().busy_before + stretches.back().span.length()});
    }
    stretches.back().span.end = std::max(stretches.back().span.end, track.end(event));
  });
}

Picos BusyTime::Within(int32_t unit, Interval span) const {
  return Until(unit, span.end) - Until(unit, span.begin);
}

Picos BusyTime::Until(int32_t unit, Picos time) const {
  const std::vector<Stretch>& stretches = by_unit_[unit];
  const auto after = std::ranges::upper_bound(stretches, time, {},
                                              [](const Stretch& each) { return each.span.begin; });
  if (after == stretches.begin()) return 0;
  const Stretch& last = *(after - 1);
  return last.busy_before + std::min(time, last.span.end) - last.span.begin;
}

}  // namespace fleetprof
