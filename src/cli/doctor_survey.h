// What lies under a path, from names and sizes alone.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/progress.h"
#include "store/store.h"

namespace fleetprof::cli {

struct SkippedFiles {
  uint64_t count = 0;
  std::vector<std::string> examples;  // A few, as paths from the root.
  bool may_hide_profiles = false;
};

struct Survey {
  uint64_t files = 0;
  bool saw_all_files = true;
  bool saw_all_profiles = true;

  uint64_t profiles = 0;
  uint64_t profile_bytes = 0;
  std::set<Location> sessions;
  std::set<std::string> hosts;
  std::map<std::string, SkippedFiles> skipped;  // By reason.

  // The smallest profile, or failing that the smallest other file.
  std::optional<FileInfo> sample;
};

// Lists for about `time_limit` at most. If that was not enough, lists as long again for profiles
// alone, which a server may be able to pick out.
absl::StatusOr<Survey> SurveyFolder(const Location& root, std::chrono::milliseconds time_limit,
                                    Progress& progress);

// A file that is given by name is a profile whatever it is called.
Survey SurveyFile(const FileInfo& file);

}  // namespace fleetprof::cli
