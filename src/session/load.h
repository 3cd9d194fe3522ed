// Reads a session's files, each on its own: one bad file never hides the good ones.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/job/clock.h"
#include "session/host_reader.h"

namespace fleetprof {

// The hosts whose files could be read, in the session's order.
struct LoadedJob {
  std::vector<HostSummary> summaries;
  std::vector<HostClock> clocks;
  std::vector<size_t> files;      // Each host's index among the session's files.
  std::vector<Problem> problems;  // Errors first.
  // Every file was read as it was listed, so what follows from them may be stored.
  bool is_lasting = true;
  bool has_summary_to_keep = false;  // See LoadOptions.
};

// Called from any thread with the number of files that are done.
using OnProgress = std::function<void(size_t done)>;

// Called from any thread, for several files at once. An error fails only that file. The trace is
// dropped afterwards unless the visitor keeps it, so memory does not grow with the hosts.
using HostVisitor = std::function<absl::Status(size_t file, HostReader& reader)>;

struct LoadOptions {
  HostVisitor visit;  // Its reader has either a stored summary or the trace.
  // Then each summary is only an Outline, and every file is read.
  bool needs_only_steps = false;
  OnProgress on_progress;
  // Storing the summary of a lone host would leave the other cores idle. With this it is left to
  // the caller, who has work to do meanwhile. Not with a visitor.
  bool leaves_lone_summary = false;
};

// A lone host's clock starts at its first event. Those of several follow from their collectives.
inline bool ClocksNeedOnlySteps(const ListedSession& session) { return session.files.size() == 1; }

// A file whose summary is in the cache or an index is read only if the visitor reads it.
LoadedJob LoadJob(const ListedSession& session, const LoadOptions& options);

// Gives each file a reader that has not read yet, and returns the outcomes beside the files.
// LoadsInProgress lists the work under `name`.
std::vector<absl::Status> VisitHosts(const std::string& name, std::span<const HostFile> files,
                                     size_t at_once, const HostVisitor& visit,
                                     const OnProgress& on_progress);

struct LoadProgress {
  std::string session;
  size_t files = 0;
  size_t files_done = 0;
  uint64_t bytes = 0;
  uint64_t bytes_done = 0;
};

// How far this process has come with the sessions that it is reading, oldest first.
std::vector<LoadProgress> LoadsInProgress();

size_t CountErrors(const std::vector<Problem>& problems);

// For work that needs a host and got none. It names the first of the problems.
absl::Status NothingReadable(const std::vector<Problem>& problems);

}  // namespace fleetprof
