#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "analysis/labels.h"

namespace fleetprof {

// A track with what is needed to interpret it.
struct LabelledTrack {
  const Plane* plane;
  const Track* track;
  std::span<const Label> labels;
  bool drives_steps;
};

// Every track that has events, in the file's order.
inline std::vector<LabelledTrack> LabelledTracks(const Trace& trace, const Labels& labels) {
  std::vector<LabelledTrack> tracks;
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    const Plane& plane = trace.planes[p];
    for (size_t t = 0; t < plane.tracks.size(); ++t) {
      const Track& track = plane.tracks[t];
      if (track.size() == 0 && track.aggregated.empty()) continue;
      tracks.push_back({&plane, &track, labels.Of(p, t), labels.DrivesSteps(p, t)});
    }
  }
  return tracks;
}

// Calls `visit(labelled_track, event)` for the events of all the tracks, in order of their starts.
template <typename Visit>
void ForEachInOrder(std::span<const LabelledTrack> tracks, const Visit& visit) {
  struct Cursor {
    Picos start;
    size_t track;
    size_t event;

    auto operator<=>(const Cursor&) const = default;
  };
  std::vector<Cursor> heap;
  for (size_t i = 0; i < tracks.size(); ++i) {
    if (tracks[i].track->size() > 0) heap.push_back({tracks[i].track->start[0], i, 0});
  }
  std::ranges::make_heap(heap, std::greater());
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, std::greater());
    Cursor& cursor = heap.back();
    const Track& track = *tracks[cursor.track].track;
    // Threads take turns in long stretches, so the heap is rarely touched.
    const Picos until = heap.size() > 1 ? heap.front().start : kMaxPicos;
    do {
      visit(tracks[cursor.track], cursor.event);
    } while (++cursor.event < track.size() && track.start[cursor.event] <= until);
    if (cursor.event == track.size()) {
      heap.pop_back();
    } else {
      cursor.start = track.start[cursor.event];
      std::ranges::push_heap(heap, std::greater());
    }
  }
}

}  // namespace fleetprof
