#include "analysis/host/compilations.h"

#include <algorithm>

#include "base/text.h"
#include "model/tracks.h"

namespace fleetprof {
namespace {

void AddOutermost(const LabelledTrack& labelled, std::vector<Compilation>& found) {
  const Track& track = *labelled.track;
  const auto name_of = [&](size_t event) { return labelled.plane->types[track.type[event]].name; };
  std::optional<size_t> call;
  Picos covered_until = -kMaxPicos;
  const auto matters = [](const Label& label) {
    return label.activity == Activity::kCompile || label.call == ThreadCall::kLaunch;
  };
  ForEachWith(labelled, matters, [&](size_t i) {
    const Label& label = labelled.LabelOf(i);
    if (call && track.end(*call) < track.end(i)) call.reset();
    if (label.call == ThreadCall::kLaunch) {
      if (!call) call = i;
    } else if (track.end(i) > covered_until) {
      covered_until = track.end(i);
      found.push_back({{track.start[i], track.end(i)},
                       std::string(name_of(i)),
                       std::string(call ? labelled.TypeOf(*call).scope : "")});
    }
  });
}

void Attach(Recompilation recompiled, std::vector<Compilation>& compilations) {
  const auto after =
      std::ranges::upper_bound(compilations, recompiled.between.end, {},
                               [](const Compilation& each) { return each.span.begin; });
  for (auto each = std::make_reverse_iterator(after);
       each != compilations.rend() && each->span.begin > recompiled.between.begin; ++each) {
    // XLA names a program after its function, with an underscore for any sign.
    const std::vector<std::string_view> words = Split(each->function, "<>. ");
    if (!recompiled.program.empty() &&
        (words.empty() || !Contains(recompiled.program, words.back())))
      continue;
    each->change = std::move(recompiled.change);
    return;
  }
}

}  // namespace

std::vector<Compilation> FindCompilations(const HostModel& model, ProgramLibrary& programs) {
  std::vector<Compilation> found;
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    if (labelled.HasLabel(
            [](const Label& label) { return label.activity == Activity::kCompile; })) {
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
  if (merged.empty()) return merged;
  for (Recompilation& each : model.importer->FindRecompilations(model, programs))
    Attach(std::move(each), merged);
  return merged;
}

}  // namespace fleetprof
