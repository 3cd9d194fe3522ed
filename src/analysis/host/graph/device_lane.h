// Turns one device's ops and collectives into a lane.
#pragma once

#include <vector>
#include "analysis/host/graph/host_timeline.h"
#include "analysis/host/graph/lane_writer.h"
#include "model/collectives.h"
#include "model/unspanned_work.h"

namespace fleetprof {

// A moment at which something else depends on how far the device has got.
struct Probe {
  Picos time;
  // It is a read that returned at once: it depends on nothing that was still running.
  bool only_if_idle = false;
};

// What all of a host's devices are held against.
struct DeviceContext {
  const HostModel& model;
  const ProgramRuns& runs;
  const Collectives& collectives;
  std::span<const LabelledSpan> unspanned;
  const HostTimeline& host;
  const UseTable& uses;
  UseNumbers numbers;
  Grain grain;
  Picos begin;                    // Of every lane.
  std::span<const Probe> probes;  // In order of time.
};

struct DeviceLane {
  // Either may be kNoIndex.
  struct Progress {
    uint32_t work = kNoIndex;
    uint32_t collective = kNoIndex;  // The last that had ended.
  };

  // Work that could not start before the host had asked for it.
  struct Launch {
    uint32_t node;
    Picos called;
    bool found_queue_full = false;
  };

  GraphPart part;
  std::vector<Progress> progress;      // Beside the probes.
  SpillVector<Launch> launches;        // In order of their nodes.
  SpillVector<HostGraph::Span> calls;  // This unit's, in the order of `Collectives`.
};

// All of a device's streams or threads are one lane, which works whenever some op runs. Where its
// launches are not recorded, its pauses are charged to what the host is doing meanwhile.
DeviceLane WriteDeviceLane(const DeviceContext& context, int32_t unit);

}  // namespace fleetprof
