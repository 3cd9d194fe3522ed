#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/summary.h"
#include "catalog/discovery.h"

namespace fleetprof {

struct Report {
  std::string session;
  Location location;
  std::string finding;
  Summary summary;
  std::vector<Problem> problems;
};

// `on_progress` is called from any thread with the number of files that are done.
Report MakeReport(const Session& session, std::function<void(size_t done)> on_progress = {});

}  // namespace fleetprof
