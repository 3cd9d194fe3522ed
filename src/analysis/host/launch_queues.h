// Each device's work beside the calls that launched it.
#pragma once

#include <string>
#include <vector>
#include "model/host_model.h"

namespace fleetprof {

// A kernel or a copy on a GPU; elsewhere, a run of a compiled program.
struct QueuedWork {
  enum class Launch : uint8_t { kRecorded, kBeforeCapture, kUnknown };

  Interval span;
  Launch launch;
  Interval call;          // The host's, if it is recorded.
  std::string_view name;  // It belongs to the trace.
};

// A GPU's stream, or a core that runs programs.
struct LaunchQueue {
  std::string_view name;         // Empty for a core.
  SpillVector<QueuedWork> work;  // In order of their starts.
};

// The most that a launch takes when nothing is in its way.
struct LaunchCost {
  Picos call;
  Picos latency;  // From the call's return to the start on the device.
};

struct DeviceQueues {
  size_t plane;
  std::string_view name;
  std::vector<LaunchQueue> queues;  // None is empty.
  LaunchCost usual;

  // The work of all its queues, in order of their starts.
  SpillVector<QueuedWork> AllWork() const;
};

// For each device that is in use, with at least the work that overlaps `during` and the next after
// that. Unless all are GPUs it may read the file again; if that fails, launches are unknown.
std::vector<DeviceQueues> FindLaunchQueues(const HostModel& model, Interval during = kAllTime);

// The work that is launched and not yet done, each time that changes. Empty if no launch is known.
struct QueueDepths {
  SpillVector<Picos> times;
  SpillVector<double> depths;
};
QueueDepths DepthsOf(const LaunchQueue& queue, Picos capture_start);

}  // namespace fleetprof
