#include "cli/listing.h"

#include <fmt/core.h>

#include "base/progress.h"
#include "base/text.h"

namespace fleetprof::cli {

Flag NoMergeFlag(bool* no_merge) {
  return {"--no-merge", "", "Keep folders that were captured together as separate sessions",
          no_merge};
}

std::string MergeNote(const Session& session) {
  std::string folders;
  for (const MergedFolder& folder : session.merged_from) {
    folders += fmt::format("{}{}", folders.empty() ? "" : ", ", folder.location.Name());
  }
  return ToPrintable(fmt::format("{} is merged from {}: {}. --no-merge separates them.",
                                 session.name, CountOf(session.merged_from.size(), "folder"),
                                 folders));
}

absl::StatusOr<Listing> FindSessionsWithProgress(const Location& root, Merging merging) {
  Progress progress;
  return FindSessions(root, merging, [&](size_t files) {
    progress.Update(fmt::format("Searching {}: {} so far", root.text(), CountOf(files, "profile")));
  });
}

std::string NothingFound(const Location& root) {
  return fmt::format(
      "no profiles (*.xplane.pb, *.xplane.riegeli) were found at any depth under {}. Capture one "
      "with: "
      "fleetprof capture -l {} -n HOST",
      root.text(), ShellQuote(root.text()));
}

void PrintProblems(const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) {
    fmt::print(stderr, "{}: {}: {}\n",
               problem.severity == Problem::Severity::kError ? "error" : "warning",
               ToPrintable(problem.file), ToPrintable(problem.message));
  }
}

}  // namespace fleetprof::cli
