// What each event of a host's threads stands for.
#pragma once

#include "import/xla/instructions.h"
#include "model/host_model.h"

namespace fleetprof {

// What the rest of a host's trace says about the work of its threads.
struct HostSetting {
  bool runs_ops;  // No accelerator is in use.
  // It has one GPU and talks to no other machine, so whatever it sends goes between the two.
  bool has_lone_gpu;
};

// They have no unit and no op yet.
PlaneLabels LabelHostEvents(const Plane& plane, HostSetting setting, Instructions& instructions);

// A GPU's launch names its op too, but only queues it.
inline bool IsXlaCpuOp(const EventType& type) {
  return !type.op.empty() && !type.has_correlation_id;
}

// Of a send or a receive of TensorFlow, from the name of its node.
Activity ActivityOfRendezvous(std::string_view node, HostSetting setting);

HostSetting SettingOf(const HostModel& model);

}  // namespace fleetprof
