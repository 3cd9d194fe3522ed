#include "analysis/host/compilations.h"

#include <algorithm>

#include "model/tracks.h"

namespace fleetprof {
namespace {

void AddOutermost(const LabelledTrack& labelled, std::vector<Compilation>& found) {
  const Track& track = *labelled.track;
  const auto name_of = [&](size_t event) { return labelled.plane->types[track.type[event]].name; };
  std::optional<size_t> call;
  Picos covered_until = -kMaxPicos;
  for (size_t i = 0; i < track.size(); ++i) {
    const Label& label = labelled.labels[track.type[i]];
    if (label.activity != Activity::kCompile && label.call != ThreadCall::kLaunch) continue;
    if (call && track.end(*call) < track.end(i)) call.reset();
    if (label.call == ThreadCall::kLaunch) {
      if (!call) call = i;
    } else if (track.end(i) > covered_until) {
      covered_until = track.end(i);
      found.push_back({{track.start[i], track.end(i)},
                       std::string(name_of(i)),
                       std::string(call ? labelled.TypeOf(*call).function : "")});
    }
  }
}

}  // namespace

std::vector<Compilation> FindCompilations(const HostModel& model) {
  std::vector<Compilation> found;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    if (std::ranges::count(labelled.labels, Activity::kCompile, &Label::activity) > 0) {
      AddOutermost(labelled, found);
    }
  }
  std::ranges::stable_sort(found, {}, [](const Compilation& each) { return each.span.begin; });
  std::vector<Compilation> merged;
  for (Compilation& each : found) {
    if (merged.empty() || each.span.begin >= merged.back().span.end) {
      merged.push_back(std::move(each));
    } else {
      merged.back().span.end = std::max(merged.back().span.end, each.span.end);
    }
  }
  return merged;
}

}  // namespace fleetprof
