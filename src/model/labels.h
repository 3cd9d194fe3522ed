// Decides, once for each type of event in a trace, what it stands for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/activity.h"
#include "model/trace.h"

namespace fleetprof {

struct Label {
  // For `unit`: time that every unit of the host loses, as when the step waits for input.
  static constexpr int32_t kAllUnits = -1;
  static constexpr int32_t kNoUnit = -2;

  Activity activity = Activity::kOther;
  bool is_op = false;
  // A loop or a call, whose time is that of its body's ops wherever there are any.
  bool yields = false;
  // A TensorFlow op on the host. Such compute may belong to the input pipeline.
  bool is_framework_op = false;
  bool is_python_frame = false;
  bool launches = false;  // A call that runs a compiled function.
  int32_t unit = kAllUnits;
};

// A *unit* runs ops: an accelerator that has any, else an XLA CPU device, else the host.
// The trace must outlive this.
class Labels {
 public:
  explicit Labels(const Trace& trace);

  // Indexed by the track's `type` column.
  std::span<const Label> Of(size_t plane, size_t track) const;

  // Whether the track is a host thread that launches the steps.
  bool DrivesSteps(size_t plane, size_t track) const;
  bool RunsOps(size_t plane, size_t track) const;

  size_t unit_count() const { return unit_planes_.size(); }
  const Plane& PlaneOfUnit(size_t unit) const { return *unit_planes_[unit]; }
  // Such as TPU:0, GPU:3 and CPU:0.
  const std::vector<std::string>& unit_names() const { return unit_names_; }

  // Why some labels are guesses; empty if none is.
  const std::string& warning() const { return warning_; }

 private:
  struct PlaneLabels {
    // Main tracks are a device's op lines, and the host threads that drive the steps.
    std::vector<bool> is_main;
    std::vector<Label> on_main;
    std::vector<Label> on_others;
  };

  void LabelDevice(size_t plane);
  void LabelHost(size_t plane, bool runs_ops);
  int32_t AddUnit(const Plane& plane, std::string name);

  const Trace* trace_;
  std::vector<PlaneLabels> planes_;
  std::vector<const Plane*> unit_planes_;
  std::vector<std::string> unit_names_;
  std::string warning_;
};

// Whether the track holds a device's ops themselves, and not something derived from them.
bool IsOpLine(const Plane& plane, const Track& track);

// "TPU:0" for the plane "/device:TPU:0".
std::string_view DeviceName(std::string_view plane_name);
inline std::string_view DeviceName(const Plane& plane) { return DeviceName(plane.name); }

// An op's name in tables: the HLO instruction where there is one.
std::string_view OpName(const EventType& type);

}  // namespace fleetprof
