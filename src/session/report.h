#pragma once

#include <string>
#include <vector>

#include "analysis/job/step_grid.h"
#include "analysis/job/summary.h"
#include "session/discovery/discovery.h"

namespace fleetprof {

struct Report {
  std::string session;
  Location location;
  std::vector<MergedFolder> merged_from;
  std::string finding;
  Summary summary;
  std::vector<Problem> problems;
  StepGrid grid;                  // Empty unless it was asked for.
  bool is_of_some_steps = false;  // Its top ops and hardware are of all steps even so.
};

}  // namespace fleetprof
