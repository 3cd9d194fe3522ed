#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "model/host_model.h"

namespace fleetprof {

// A track with what is needed to interpret it.
struct LabelledTrack {
  const Plane* plane;
  const Track* track;
  std::span<const Label> labels;
  uint32_t plane_index;
  uint32_t track_index;

  template <typename Fits>
  bool HasLabel(const Fits& fits) const {
    return track->HasEvent([&](uint32_t type) { return fits(labels[type]); });
  }
  bool drives_steps() const { return track->role == TrackRole::kStepThread; }
  bool is_stream() const {
    return plane->kind == Plane::Kind::kGpu && track->role == TrackRole::kOps;
  }
  const Label& LabelOf(size_t event) const { return labels[track->type[event]]; }
  const EventType& TypeOf(size_t event) const { return plane->types[track->type[event]]; }
  Interval SpanOf(size_t event) const { return {track->start[event], track->end(event)}; }
  EventRef RefOf(size_t event) const {
    return {plane_index, track_index, static_cast<uint32_t>(event)};
  }
};

// Every track that has events, in the file's order.
inline std::vector<LabelledTrack> LabelledTracks(const HostModel& model) {
  std::vector<LabelledTrack> tracks;
  for (uint32_t p = 0; p < model.trace.planes.size(); ++p) {
    const Plane& plane = model.trace.planes[p];
    for (uint32_t t = 0; t < plane.tracks.size(); ++t) {
      const Track& track = plane.tracks[t];
      if (track.size() == 0 && track.aggregated.empty()) continue;
      tracks.push_back({&plane, &track, model.LabelsOf(p, t), p, t});
    }
  }
  return tracks;
}

// Calls `visit(event)` for those of the track whose type `is_wanted`. It is quick where few are.
template <typename IsWanted, typename Visit>
void ForEachOfType(const LabelledTrack& labelled, const IsWanted& is_wanted, const Visit& visit) {
  if (!labelled.track->HasEvent(is_wanted)) return;
  std::vector<char> wanted(labelled.labels.size());
  for (const uint32_t type : labelled.track->types_used) wanted[type] = is_wanted(type);
  const Column<uint32_t>& types = labelled.track->type;
  const auto fits = [table = wanted.data()](uint32_t type) { return table[type] != 0; };
  for (const uint32_t* at = types.begin();
       (at = std::find_if(at, types.end(), fits)) != types.end(); ++at)
    visit(static_cast<size_t>(at - types.begin()));
}

// Likewise, for those whose label `is_wanted`.
template <typename IsWanted, typename Visit>
void ForEachWith(const LabelledTrack& labelled, const IsWanted& is_wanted, const Visit& visit) {
  ForEachOfType(labelled, [&](uint32_t type) { return is_wanted(labelled.labels[type]); }, visit);
}

// Calls `visit(labelled_track, event)` for the events of all the tracks whose label `is_wanted`, in
// order of their starts. The others cost a look at their type.
template <typename IsWanted, typename Visit>
void ForEachInOrder(std::span<const LabelledTrack> tracks, const IsWanted& is_wanted,
                    const Visit& visit) {
  struct Cursor {
    Picos start;
    size_t track;
    size_t event;

    bool operator>(const Cursor& other) const {
      return start != other.start ? start > other.start : track > other.track;
    }
  };
  const auto next_wanted = [&](const LabelledTrack& labelled, size_t event) {
    const uint32_t* const types = labelled.track->type.begin();
    const size_t size = labelled.track->size();
    while (event < size && !is_wanted(labelled.labels[types[event]])) ++event;
    return event;
  };
  std::vector<Cursor> heap;
  for (size_t i = 0; i < tracks.size(); ++i) {
    if (!tracks[i].HasLabel(is_wanted)) continue;
    const size_t first = next_wanted(tracks[i], 0);
    if (first < tracks[i].track->size()) heap.push_back({tracks[i].track->start[first], i, first});
  }
  std::ranges::make_heap(heap, std::greater<>());
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, std::greater<>());
    Cursor& cursor = heap.back();
    const LabelledTrack& labelled = tracks[cursor.track];
    const Track& track = *labelled.track;
    // Threads take turns in long stretches, so the heap is rarely touched.
    const Picos until = heap.size() > 1 ? heap.front().start : kMaxPicos;
    size_t event = cursor.event;
    do {
      visit(labelled, event);
      event = next_wanted(labelled, event + 1);
    } while (event < track.size() && track.start[event] <= until);
    if (event == track.size()) {
      heap.pop_back();
    } else {
      cursor = {track.start[event], cursor.track, event};
      std::ranges::push_heap(heap, std::greater<>());
    }
  }
}

}  // namespace fleetprof
