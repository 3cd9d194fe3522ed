#include "analysis/host/unspanned_work.h"

namespace fleetprof {

std::vector<LabelledSpan> UnspannedWork(const Trace& trace, const Labels& labels,
                                        std::span<const Overrun> overruns,
                                        std::span<const Receive> receives) {
  std::vector<LabelledSpan> work;
  for (const Overrun& each : overruns) {
    const uint32_t type = trace.planes[each.plane].tracks[each.track].type[each.event];
    work.push_back({labels.Of(each.plane, each.track)[type], each.span});
  }
  for (const Receive& each : receives)
    work.push_back({{.activity = Activity::kTransfer}, each.span});
  std::ranges::stable_sort(work, {}, [](const LabelledSpan& each) { return each.span.begin; });
  return work;
}

}  // namespace fleetprof
