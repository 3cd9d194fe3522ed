// Reads a session's files, each on its own: one bad file never hides the good ones.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "analysis/host/host_summary.h"
#include "session/discovery/discovery.h"
#include "session/host_reader.h"

namespace fleetprof {

struct LoadedHosts {
  std::vector<HostSummary> summaries;  // Of the files that could be read, in the session's order.
  std::vector<size_t> files;           // Beside them: each one's index among the session's.
  std::vector<Problem> problems;       // Errors first.
  // Every file was read as it was listed, so what follows from them may be stored.
  bool is_lasting = true;
};

// Called from any thread with the number of files that are done.
using OnProgress = std::function<void(size_t done)>;

struct LoadOptions {
  // Called from any thread for each host, while its trace is in memory. An error fails that file.
  // Each trace is dropped after it, so memory does not grow with the hosts.
  std::function<absl::Status(const HostModel&, const HostSummary&)> visit;
  // Which hosts to visit, if not all.
  std::function<bool(const std::string& host)> is_visited;
  // Then each summary is only an Outline.
  bool needs_only_steps = false;
  OnProgress on_progress;
};

// A file is not read if it is not to be visited and its summary is in the cache or an index.
LoadedHosts LoadHosts(const ListedSession& session, const LoadOptions& options);

// Calls `load` for each file, several at once, with a reader that has not read yet.
using HostLoader = std::function<absl::StatusOr<HostSummary>(size_t file, HostReader& reader)>;
LoadedHosts LoadEachHost(const ListedSession& session, const HostLoader& load,
                         const OnProgress& on_progress = {});

size_t CountErrors(const std::vector<Problem>& problems);

// For work that needs a host and got none. It names the first of the problems.
absl::Status NothingReadable(const std::vector<Problem>& problems);

}  // namespace fleetprof
