// What the commands that read a log directory share.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "session/discovery/discovery.h"

namespace fleetprof::cli {

inline constexpr const char* kPathHelp =
    "A profile, a session's folder, or any folder above: local, gs:// or s3://";

inline constexpr const char* kPathsHelp =
    "A profile, a session's folder, or any folder above: local, gs:// or s3://; several make one "
    "session";

// --no-merge.
Flag NoMergeFlag(bool* no_merge);
inline Merging MergingFor(bool no_merge) { return no_merge ? Merging::kOff : Merging::kOn; }

// Says which folders a merged session is made of.
std::string MergeNote(const ListedSession& session);

// The first few names, and how many more there are.
std::string SomeOf(std::span<const std::string_view> names);

// FindSessions, with progress on standard error if it takes a while.
absl::StatusOr<Listing> FindSessionsWithProgress(const Location& root, Merging merging,
                                                 Dating dating);

// Says that a search of `root` worked and found nothing, and what to do.
std::string NothingFound(const Location& root);

// A line for each on standard error.
void PrintProblems(const std::vector<Problem>& problems);

}  // namespace fleetprof::cli
