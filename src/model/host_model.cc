#include "model/host_model.h"

#include <algorithm>

namespace fleetprof {

std::span<const Label> HostModel::LabelsOf(size_t plane, size_t track) const {
  for (const auto& [role, own] : labels[plane].by_role) {
    if (role == trace.planes[plane].tracks[track].role) return own;
  }
  return labels[plane].usual;
}

const Label& HostModel::LabelOf(EventRef event) const {
  const Track& track = trace.planes[event.plane].tracks[event.track];
  return LabelsOf(event.plane, event.track)[track.type[event.event]];
}

bool HostModel::RunsOps(size_t plane, size_t track) const {
  const std::span<const Label> own = LabelsOf(plane, track);
  return trace.planes[plane].tracks[track].HasEvent([&](uint32_t type) { return own[type].is_op; });
}

}  // namespace fleetprof
