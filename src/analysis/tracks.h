#pragma once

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

}  // namespace fleetprof
