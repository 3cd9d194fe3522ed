// What a type of event stands for. An importer decides that once, and all else reads it.
#pragma once

#include "model/activity.h"
#include "model/op.h"

namespace fleetprof {

// Of a copy.
enum class Direction : uint8_t { kUnknown, kToDevice, kToHost, kOnDevices };

// How a span of a host's thread ties that thread to other work.
enum class ThreadCall : uint8_t {
  kNone,
  kLaunch,  // It runs a compiled function.
  kSync,    // It waits for a device.
  kTake,    // It waits for what another thread gives it.
  kGive,
};

struct Label {
  // For `unit`: time that every unit of the host loses, as when the step waits for input.
  static constexpr int32_t kAllUnits = -1;
  static constexpr int32_t kNoUnit = -2;

  Activity activity = Activity::kOther;
  Direction direction = Direction::kUnknown;
  ThreadCall call = ThreadCall::kNone;
  // It is the job's own work. An op of the host that only prepares or launches that work has an
  // `op` too, but not this.
  bool is_op = false;
  // A loop or a call, whose time is that of its body's ops wherever there are any.
  bool yields = false;
  // Events on a GPU may overlap, but none is another's child.
  bool is_kernel = false;
  // A kernel that belongs to no compiled op, so that each launch is an execution.
  bool is_bare_kernel = false;
  // A framework runs it on the host. Such compute may belong to the input pipeline.
  bool is_framework_op = false;
  bool is_python_frame = false;
  // It says nothing about where time goes: a profiler's mark, or a built-in of Python.
  bool is_noise = false;
  int32_t unit = kAllUnits;
  OpId op = kNoOp;
};

}  // namespace fleetprof
