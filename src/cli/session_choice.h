// What the commands that read one session share.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "model/steps.h"
#include "session/discovery/discovery.h"

namespace fleetprof::cli {

struct SessionChoice {
  std::vector<std::string> paths;  // Several make one session.
  std::string name;                // Empty for the newest.
  bool no_merge = false;
  std::string_view flag = "--session";  // The one that sets `name`, for messages.
};

// The session under one of the paths, as it is listed. It prints what WithSession does, but for the
// error.
absl::StatusOr<ListedSession> ChooseSession(const Location& root, const SessionChoice& choice);

// Finds the session and returns what `use` makes of it. Standard error says which it chose of
// several. If there is none, or the newest cannot be read, it says why and returns the status for
// that. The session's own `problems` are for `use` to report.
Exit WithSession(const SessionChoice& choice, const std::function<Exit(const ListedSession&)>& use);

// Failed if no file could be read, and partial if some could not.
Exit ExitFor(size_t hosts_read, const std::vector<Problem>& problems);

// --hosts and --steps.
Flag HostsFlag(std::string help, std::vector<std::string>* hosts);
Flag StepsFlag(std::string help, std::optional<StepRange>* steps);

}  // namespace fleetprof::cli
