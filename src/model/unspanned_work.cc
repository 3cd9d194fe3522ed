#include "model/unspanned_work.h"

namespace fleetprof {

SpillVector<LabelledSpan> UnspannedWork(const HostModel& model, std::span<const Receive> receives) {
  SpillVector<LabelledSpan> work;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    for (const auto [event, length] : labelled.track->overruns) {
      const Picos returned = labelled.track->end(event);
      work.push_back({labelled.LabelOf(event), {returned, returned + length}});
    }
  }
  for (const Receive& each : receives) work.push_back({{.activity = each.activity}, each.span});
  std::ranges::stable_sort(work, {}, [](const LabelledSpan& each) { return each.span.begin; });
  return work;
}

}  // namespace fleetprof
