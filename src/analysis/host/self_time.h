// How long each op and span takes, less the time of those nested in it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/host/track_meter.h"
#include "model/steps.h"

namespace fleetprof {

struct OpTime {
  Activity activity = Activity::kOther;
  uint64_t count = 0;
  double self_ms = 0;
};

// Something that could make a host late.
struct Contributor {
  // From the most to the least telling.
  enum class Place { kStepThread, kOp, kPythonFunction, kOtherThread };

  Place place;
  std::string name;
  Activity activity;

  auto operator<=>(const Contributor&) const = default;
};

// "step thread", "op", "python" or "other thread", as in tables.
std::string_view NameOf(Contributor::Place place);

// The op whose time, in milliseconds a step, most exceeds that on the host's other units.
struct UnitExcess {
  std::string op;
  double op_ms = 0;
  double others_op_ms = 0;
};

struct SelfTimes {
  // Over the whole capture, summed over units, and over ops that differ only in scope or program
  // id.
  std::map<Op, OpTime> ops;
  // Milliseconds a measured step; for ops, a mean over units. Empty with no steps.
  std::map<Contributor, double> contributors;
  std::vector<UnitExcess> units;  // Empty with fewer than two.
};

// What one of a host's ops takes on all its units.
struct OpTimes {
  Activity activity = Activity::kOther;  // Of its longest part.
  bool is_bare_kernel = false;
  Times all;
  Times in_steps;  // In those that are measured; with no steps, as `all`.

  uint64_t Executions(const Times& times) const {
    return is_bare_kernel ? times.events : times.calls;
  }
};

// `by_op` is set to lie beside the model's ops.
SelfTimes MeasureSelfTimes(const HostModel& model, const HostSteps& steps,
                           std::vector<OpTimes>& by_op);

// For what is not an op of a unit. Nothing for a step's marker, a collective, or what takes no time
// in the steps.
std::optional<Contributor> ContributorOf(const LabelledTrack& labelled, const TypeTimes& times);

}  // namespace fleetprof
