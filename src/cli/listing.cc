#include "cli/listing.h"

#include <fmt/core.h>

#include "base/progress.h"
#include "base/text.h"

namespace fleetprof::cli {

absl::StatusOr<Listing> FindSessionsWithProgress(const Location& root) {
  Progress progress;
  return FindSessions(root, [&](size_t files) {
    progress.Update(fmt::format("Searching {}: {} so far", root.text(), CountOf(files, "profile")));
  });
}

std::string NothingFound(const Location& root) {
  return fmt::format(
      "no profiles (*.xplane.pb) were found at any depth under {}. Capture one with: "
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
