// The critical path and the hosts' own time, by the names that users know.
#pragma once

#include <string>
#include <vector>
#include "analysis/replay/critical_path.h"
#include "analysis/replay/naming.h"

namespace fleetprof {

// Times are milliseconds a step.
struct PathTime {
  size_t host;
  std::string device;  // Empty on the host's threads.
  WorkKind kind;
  std::string name;
  double ms;
  double share;  // Of its domain's path.
};

// Summed by host, device and cause, the longest first.
std::vector<PathTime> SumCriticalPaths(const JobGraph& graph);

struct HostTime {
  size_t host;
  WorkKind kind;
  std::string name;
  double ms = 0;
  double devices_idle_ms = 0;  // The part in which its first device waits for the next launch.
  double critical_ms = 0;
};

// Those that others wait for longest come first.
std::vector<HostTime> SumHostTime(const JobGraph& graph);

// A part of the path for a picture. It goes by the cause that has most of it.
struct PathStretch {
  size_t host;
  std::string device;
  WorkKind kind;
  std::string name;
  Moment moment;
};

// Those that overlap `within`, in order within each domain. Those shorter than `least` picoseconds
// are taken into a neighbour.
std::vector<PathStretch> DrawCriticalPaths(const JobGraph& graph,
                                           std::span<const CriticalPath> paths, Moment within,
                                           double least);

}  // namespace fleetprof
