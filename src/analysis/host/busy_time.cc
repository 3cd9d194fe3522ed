#include "analysis/host/busy_time.h"

#include <algorithm>

#include "base/spill.h"
#include "model/unspanned_work.h"

namespace fleetprof {

BusyTime::BusyTime(const HostModel& model) : by_unit_(model.units.size()) {
  const auto overruns = UnspannedWork(model, {});
  ForEachSpan(LabelledTracks(model), overruns, [&](const Label& label, Interval span) {
    if (label.activity != Activity::kCompute || label.yields || label.unit < 0) return;
    SpillVector<Stretch>& stretches = by_unit_[label.unit];
    if (stretches.empty()) stretches.push_back({span, 0});
    Stretch& last = stretches.back();
    if (span.begin <= last.span.end) {
      last.span.end = std::max(last.span.end, span.end);
    } else {
      stretches.push_back({span, last.busy_before + last.span.length()});
    }
  });
}

Picos BusyTime::Within(int32_t unit, Interval span) const {
  return Until(unit, span.end) - Until(unit, span.begin);
}

Picos BusyTime::Until(int32_t unit, Picos time) const {
  const SpillVector<Stretch>& stretches = by_unit_[unit];
  const auto after = std::ranges::upper_bound(stretches, time, {},
                                              [](const Stretch& each) { return each.span.begin; });
  if (after == stretches.begin()) return 0;
  const Stretch& last = *(after - 1);
  return last.busy_before + std::min(time, last.span.end) - last.span.begin;
}

}  // namespace fleetprof
