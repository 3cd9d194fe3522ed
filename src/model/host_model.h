// What happened on one host. An importer makes it from a file, and nothing above the importers
// knows which tool wrote that.
#pragma once

#include "model/event_ref.h"
#include "model/label.h"

namespace fleetprof {

class Importer;

// What runs a host's ops: an accelerator that is in use, else a CPU device of the framework.
struct WorkUnit {
  std::string name;  // Such as TPU:0, GPU:3 and CPU:0.
  size_t plane;
};

// Each list lies beside the plane's types.
struct PlaneLabels {
  std::vector<Label> usual;
  // For the roles of tracks on which some type means something else.
  std::vector<std::pair<TrackRole, std::vector<Label>>> by_role;
};

// It is immutable once imported, so any thread may use it.
struct HostModel {
  Trace trace;
  std::vector<PlaneLabels> labels;  // Beside the trace's planes.
  std::vector<Op> ops;              // In order. Some may have no event.
  std::vector<WorkUnit> units;
  // Accelerators that ran next to nothing, and so are no units.
  std::vector<std::string> unused_devices;
  // The trace's extent, less the time in which the profiler starts and stops.
  Interval job_extent{};
  // When the profiler stopped, if the file tells, and does not show the job itself stopping it.
  std::optional<Picos> recorded_until;
  // It was given a length beforehand, so the job had no part in when it ended.
  bool is_timed = false;
  std::vector<std::string> warnings;
  // Events were lost, so totals are too low and idle time is too high.
  bool partial = false;
  // The profiler waited for all the work that its marked steps launched, so none of them is cut.
  bool waits_for_steps = false;
  std::string how_to_trace_python = "capture with --python-tracer-level 1";
  std::shared_ptr<const Importer> importer;

  // Indexed by the track's `type` column.
  std::span<const Label> LabelsOf(size_t plane, size_t track) const;
  const Label& LabelOf(EventRef event) const;
  bool RunsOps(size_t plane, size_t track) const;
  bool HasFirstUnitOn(size_t plane) const { return !units.empty() && units[0].plane == plane; }
  bool IsGpu(const WorkUnit& unit) const {
    return trace.planes[unit.plane].kind == Plane::Kind::kGpu;
  }
  bool UsesAccelerators() const {
    return !units.empty() && trace.planes[units[0].plane].IsAccelerator();
  }
};

}  // namespace fleetprof
