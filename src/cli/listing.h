// What the commands that read a log directory share.
#pragma once

#include <string>
#include <vector>

#include "catalog/discovery.h"

namespace fleetprof::cli {

inline constexpr const char* kPathHelp =
    "A profile, a session's folder, or any folder above: local, gs:// or s3://";

// FindSessions, with progress on standard error if it takes a while.
absl::StatusOr<Listing> FindSessionsWithProgress(const Location& root);

// Says that a search of `root` worked and found nothing, and what to do.
std::string NothingFound(const Location& root);

// A line for each on standard error.
void PrintProblems(const std::vector<Problem>& problems);

}  // namespace fleetprof::cli
