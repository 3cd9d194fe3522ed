#pragma once

#include <vector>

#include "model/host_model.h"

namespace fleetprof {

struct TrackPlace {
  size_t plane;
  size_t track;
};

// Those with events, plane by plane: devices before the host, and steps before ops before the rest.
std::vector<TrackPlace> TracksInDisplayOrder(const HostModel& model);

}  // namespace fleetprof
