// All that a session's report needs of one host. It is made with no knowledge of the others.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/host/breakdown.h"
#include "analysis/host/compilations.h"
#include "analysis/host/graph/host_graph.h"
#include "analysis/host/last_activity.h"
#include "analysis/host/latency.h"
#include "analysis/host/op_digest.h"
#include "analysis/host/self_time.h"
#include "model/collectives.h"
#include "model/dependency.h"
#include "model/steps.h"

namespace fleetprof {

// The kind of device that a host's units are.
struct DeviceKind {
  std::string name;  // Empty if it has no unit.
  bool is_accelerator = false;
  std::optional<double> peak_gflop_per_s;
  std::optional<int64_t> memory_bytes;
};

struct HostSummary {
  std::string name;
  uint64_t events = 0;
  size_t devices = 0;
  std::vector<std::string> unit_names;
  std::vector<std::string> unused_devices;
  // These five are the trace's.
  std::string machine;
  std::optional<int64_t> rank;
  std::optional<int64_t> world_size;
  std::optional<int64_t> origin_unix_ns;
  std::optional<int64_t> undated_origin_ns;
  Interval extent{};
  std::vector<std::string> warnings;
  // Events were lost, so totals are too low and idle time is too high.
  bool partial = false;

  HostSteps steps;
  std::optional<HostBreakdown> breakdown;

  SelfTimes self_times;
  Collectives collectives;
  Dependencies dependencies;
  std::vector<Compilation> compilations;
  RequestSpans requests;
  HostGraph graph;
  OpDigest ops;
  DeviceKind chip;
  MemoryOutline memory;
  LastActivity last;
  std::string how_to_trace_python;
};

// The part of a summary that takes little time: all up to its `steps`. The rest is left empty.
HostSummary Outline(std::string name, const HostModel& model);

// The result holds no reference to the trace.
HostSummary Summarise(std::string name, const HostModel& model, ProgramLibrary& programs);

}  // namespace fleetprof
