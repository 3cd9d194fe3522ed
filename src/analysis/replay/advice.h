#pragma once

#include <optional>
#include <string>
#include <vector>
#include "analysis/replay/fix.h"
#include "analysis/replay/naming.h"

namespace fleetprof {

// What gains less than this share of a step is not worth a reader's time.
inline constexpr double kLeastGain = 0.05;

// Whether it is the host's own code, of no more particular kind.
inline bool IsOnHost(WorkKind kind) {
  return kind == WorkKind::kHostCode || kind == WorkKind::kUntraced || kind == WorkKind::kLaunch;
}

// Something to fix, before it is put into words. Times are milliseconds a step.
struct Advice {
  enum class Kind : uint8_t {
    kStraggler,
    kOccasionalStraggler,
    kImbalance,
    kMovingLateness,
    kSync,
    kTime,  // Time of the cause's kind, or in its span.
    kOp,
    kWaste,
    kSlowSteps,
  };

  Kind kind;
  std::vector<Fix> fixes;
  double gain_ms = 0;
  double step_ms = 0;         // What the gain is a part of.
  std::vector<size_t> hosts;  // The one that it is most about comes first.
  NamedUse cause;
  std::optional<Moment> example;
  // The steps in which it happens, of those that were looked at.
  size_t steps_affected = 0;
  size_t steps = 0;
  // It gains that much only once the findings before it are fixed.
  bool is_masked = false;
  // For imbalance, what the heaviest stage and the mean one compute. For slow steps, the slowest
  // and the usual step. For an op, its time and what its roofline allows.
  double own_ms = 0;
  double usual_ms = 0;
  int64_t slowest_step = 0;
  // For time that several hosts spend, if the first of them is nearly always the one waited for:
  // what making only that one typical would gain.
  std::optional<double> first_alone_ms;
};

}  // namespace fleetprof
