// Where a host's time goes.
#pragma once

#include <optional>
#include <vector>

#include "analysis/labels.h"
#include "analysis/steps.h"

namespace fleetprof {

// Milliseconds. Each instant has one of the first five, in their order of priority, so they add
// up to the length of the window.
struct Breakdown {
  double compute = 0;
  double collectives = 0;
  double input = 0;
  double copies = 0;
  double idle = 0;
  // All time inside collectives, also that which compute hides.
  double inside_collectives = 0;

  double Total() const { return compute + collectives + input + copies + idle; }
  void Add(const Breakdown& other, double weight);
};

// Each is a mean over the host's units.
struct HostBreakdown {
  std::vector<Breakdown> steps;
  Breakdown capture;
  // In most steps, ops run before the step has launched any: they belong to earlier steps.
  bool runs_behind_launches = false;
};

// Nothing if the trace has no ops.
std::optional<HostBreakdown> BreakDown(const Trace& trace, const Labels& labels,
                                       const Steps& steps);

}  // namespace fleetprof
