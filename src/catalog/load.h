// Reads a session's files, each on its own: one bad file never hides the good ones.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/host_summary.h"
#include "catalog/discovery.h"

namespace fleetprof {

struct LoadedHosts {
  std::vector<HostSummary> summaries;  // Of the files that could be read, in the session's order.
  std::vector<Trace> traces;           // Beside the summaries, if they were kept.
  std::vector<Problem> problems;       // Errors first.
};

struct LoadOptions {
  // Otherwise each trace is dropped once it is summarised, and memory does not grow with hosts.
  bool keep_traces = false;
  // Called from any thread for each host, while its trace is in memory. An error fails that file.
  std::function<absl::Status(const Trace&, const Labels&, const HostSummary&)> visit;
  // Called from any thread with the number of files that are done.
  std::function<void(size_t done)> on_progress;
};

LoadedHosts LoadHosts(const Session& session, const LoadOptions& options);

size_t CountErrors(const std::vector<Problem>& problems);

}  // namespace fleetprof
