// How long each op and span takes, less the time of those nested in it.
#pragma once

#include <map>
#include <string>

#include "analysis/labels.h"
#include "analysis/steps.h"

namespace fleetprof {

struct OpId {
  std::string program;
  std::string name;

  auto operator<=>(const OpId&) const = default;
};

struct OpTime {
  Activity activity = Activity::kOther;
  uint64_t count = 0;
  double self_ms = 0;
};

// Something that could make a host late.
struct Suspect {
  // From the most to the least telling.
  enum class Place { kStepThread, kOp, kPythonFunction, kOtherThread };

  Place place;
  std::string name;
  Activity activity;

  auto operator<=>(const Suspect&) const = default;
};

struct SelfTimes {
  // Over the whole capture, summed over units.
  std::map<OpId, OpTime> ops;
  // Milliseconds a step; for ops, a mean over units. Empty with no steps.
  std::map<Suspect, double> suspects;
};

SelfTimes MeasureSelfTimes(const Trace& trace, const Labels& labels, const Steps& steps);

}  // namespace fleetprof
