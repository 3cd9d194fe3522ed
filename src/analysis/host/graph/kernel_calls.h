// Looks up the calls that launched a few of a GPU's kernels.
#pragma once

#include <span>
#include "analysis/host/graph/device_lane.h"

namespace fleetprof {

// An event of a GPU's stream; with no stream, nothing.
struct Kernel {
  const LabelledTrack* stream = nullptr;
  size_t event = 0;

  bool NamesLaunch() const {
    return stream != nullptr && !stream->track->correlation_id.empty() &&
           stream->TypeOf(event).has_correlation_id;
  }
  // These rise with the time of the launch.
  uint32_t correlation_id() const { return stream->track->correlation_id[event]; }
};

// Gives each of the launches, which lie beside the kernels, the time at which its call returned.
// Those whose call is not in the trace are dropped.
void FindCallsOfKernels(const HostModel& model, std::span<const Kernel> kernels,
                        SpillVector<DeviceLane::Launch>& launches);

}  // namespace fleetprof
