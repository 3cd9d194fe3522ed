// Explains some steps against a typical one.
#pragma once

#include <optional>
#include <vector>
#include "analysis/replay/advice.h"

namespace fleetprof {

// Times are milliseconds a step.
struct StepExplanation {
  size_t host;  // The one on which those steps differ most from its others.
  double step_ms;
  double typical_ms;  // The median of the other steps.
  // What has more of their critical path than of a typical step's, the costliest first. Each has
  // the kind kSlowSteps, and their gains add up to no more than the difference.
  std::vector<Advice> causes;
};

// The graph must be of all the job's steps. Nothing unless some are among `steps`, and some not.
std::optional<StepExplanation> ExplainSteps(const JobGraph& graph, const Namer& namer,
                                            StepRange steps);

}  // namespace fleetprof
