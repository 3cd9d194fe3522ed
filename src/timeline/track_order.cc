#include "timeline/track_order.h"

#include <algorithm>

#include "base/text.h"

namespace fleetprof {
namespace {

// Lower comes first.
int RankOf(const HostModel& model, TrackPlace place) {
  const TrackRole role = model.trace.planes[place.plane].tracks[place.track].role;
  if (role == TrackRole::kSteps || role == TrackRole::kStepThread) return 0;
  if (role == TrackRole::kPrograms) return 1;
  return model.RunsOps(place.plane, place.track) ? 2 : 3;
}

}  // namespace

std::vector<TrackPlace> TracksInDisplayOrder(const HostModel& model) {
  const std::vector<Plane>& planes = model.trace.planes;
  std::vector<std::pair<int, TrackPlace>> ranked;
  for (size_t p = 0; p < planes.size(); ++p) {
    for (size_t t = 0; t < planes[p].tracks.size(); ++t) {
      const TrackPlace place{p, t};
      if (planes[p].tracks[t].size() > 0) ranked.emplace_back(RankOf(model, place), place);
    }
  }
  std::ranges::stable_sort(ranked, [&](const auto& a, const auto& b) {
    const Plane& plane_a = planes[a.second.plane];
    const Plane& plane_b = planes[b.second.plane];
    if (&plane_a == &plane_b) {
      if (a.first != b.first) return a.first < b.first;
      return NaturalLess(plane_a.tracks[a.second.track].name, plane_a.tracks[b.second.track].name);
    }
    const bool host_a = plane_a.kind == Plane::Kind::kHost;
    if (host_a != (plane_b.kind == Plane::Kind::kHost)) return !host_a;
    return plane_a.name != plane_b.name ? NaturalLess(plane_a.name, plane_b.name)
                                        : &plane_a < &plane_b;
  });
  std::vector<TrackPlace> places;
  places.reserve(ranked.size());
  for (const auto& [rank, place] : ranked) places.push_back(place);
  return places;
}

}  // namespace fleetprof
