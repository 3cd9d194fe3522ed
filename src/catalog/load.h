// Reads a session's files, each on its own: one bad file never hides the good ones.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/host_summary.h"
#include "catalog/discovery.h"

namespace fleetprof {

// It stays at one address, since the labels point into the trace.
struct LabelledTrace {
  explicit LabelledTrace(Trace read) : trace(std::move(read)), labels(trace) {}
  LabelledTrace(const LabelledTrace&) = delete;
  LabelledTrace& operator=(const LabelledTrace&) = delete;

  const Trace trace;
  const Labels labels;
};

struct LoadedHosts {
  std::vector<HostSummary> summaries;  // Of the files that could be read, in the session's order.
  // Beside the summaries, if they were kept.
  std::vector<std::unique_ptr<LabelledTrace>> traces;
  std::vector<Problem> problems;  // Errors first.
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

// For work that needs a host and got none. It names the first of the problems.
absl::Status NothingReadable(const std::vector<Problem>& problems);

}  // namespace fleetprof
