#include "watch/reading.h"

#include <algorithm>

namespace fleetprof::watch {
namespace {

bool CountAlike(const Reading& a, const Reading& b) {
  return a.marks && b.marks && a.kind == b.kind && a.marks->host == b.marks->host;
}

}  // namespace

std::optional<Gap> GapBetween(const Reading& before, const Reading& after) {
  if (!CountAlike(before, after) || HasRestarted(before, after)) return std::nullopt;
  const StepMark& from = before.marks->last;
  const StepMark& to = after.marks->first;
  Gap gap{.ms = to.unix_ms - from.unix_ms,
          .steps = (to.count - from.count) /
                   std::min(before.marks->count_per_step, after.marks->count_per_step)};
  if (gap.ms <= 0) return std::nullopt;
  gap.lost_ms = gap.ms - gap.steps * std::max(before.step_ms, after.step_ms);
  return gap;
}

bool HasRestarted(const Reading& before, const Reading& after) {
  return CountAlike(before, after) && after.marks->first.count <= before.marks->last.count;
}

}  // namespace fleetprof::watch
