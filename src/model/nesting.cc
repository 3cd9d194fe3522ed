#include "model/nesting.h"

#include <algorithm>

namespace fleetprof {

SpillVector<Picos> SelfTimesOf(const Track& track, std::span<const Label> labels, size_t first,
                               size_t last) {
  SpillVector<Picos> self(last - first);
  Nesting<size_t> nesting(track);
  for (size_t event = first; event < last; ++event) {
    const Label& label = labels[track.type[event]];
    self[event - first] = track.OwnDuration(event);
    nesting.Enter(event, label, FamilyOf(label), event - first,
                  [&](size_t parent, Interval, Picos time) {
                    self[parent] = std::max(self[parent] - time, -kMaxPicos);
                  });
  }
  for (const Overrun& overrun : track.OverrunsFrom(first)) {
    if (overrun.event >= last) break;
    self[overrun.event - first] += overrun.length;
  }
  return self;
}

Picos SelfTimeOf(const Track& track, std::span<const Label> labels, size_t event) {
  const size_t last = std::ranges::upper_bound(track.start, track.end(event)) - track.start.begin();
  return SelfTimesOf(track, labels, event, last).front();
}

}  // namespace fleetprof
