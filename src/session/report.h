#pragma once

#include <functional>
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
  StepGrid grid;  // Empty unless it was asked for.
};

enum class WithGrid { kNo, kYes };

// `on_progress` is called from any thread with the number of files that are done.
Report MakeReport(const ListedSession& session, std::function<void(size_t done)> on_progress = {},
                  WithGrid with_grid = WithGrid::kNo);

}  // namespace fleetprof
