// Work that no single event spans, and that would otherwise count as idle time.
#pragma once

#include <span>
#include <vector>

#include "model/importer.h"
#include "model/tracks.h"

namespace fleetprof {

struct LabelledSpan {
  Label label;
  Interval span;
};

// In order of their starts.
SpillVector<LabelledSpan> UnspannedWork(const HostModel& model, std::span<const Receive> receives);

// Calls `visit(label, span)` for the tracks' events and for `unspanned`, in order of their starts.
// Events that stand for nothing are left out.
template <typename Visit>
void ForEachSpan(std::span<const LabelledTrack> tracks, std::span<const LabelledSpan> unspanned,
                 const Visit& visit) {
  const auto catch_up = [&](Picos time) {
    for (; !unspanned.empty() && unspanned[0].span.begin <= time;
         unspanned = unspanned.subspan(1)) {
      visit(unspanned[0].label, unspanned[0].span);
    }
  };
  const auto stands_for_work = [](const Label& label) {
    return label.activity != Activity::kOther;
  };
  ForEachInOrder(tracks, stands_for_work, [&](const LabelledTrack& labelled, size_t event) {
    const Track& track = *labelled.track;
    const Label& label = labelled.labels[track.type[event]];
    catch_up(track.start[event]);
    visit(label, Interval{track.start[event], track.end(event)});
  });
  catch_up(INT64_MAX);
}

}  // namespace fleetprof
