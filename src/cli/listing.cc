#include "cli/listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/progress.h"
#include "base/standard_error.h"
#include "base/text.h"

namespace fleetprof::cli {

Flag NoMergeFlag(bool* no_merge) {
  return {"--no-merge", "", "Keep folders that were captured together as separate sessions",
          no_merge};
}

std::string MergeNote(const ListedSession& session) {
  const Location run = session.location.Parent();
  const bool are_siblings = std::ranges::all_of(
      session.merged_from, [&](const MergedFolder& each) { return each.location.Parent() == run; });
  std::vector<std::string_view> folders;
  for (const MergedFolder& folder : session.merged_from) {
    folders.push_back(are_siblings ? folder.location.Name() : folder.name);
  }
  return ToPrintable(fmt::format("{} is merged from {}: {}. --no-merge separates them.",
                                 session.name, CountOf(folders.size(), "folder"), SomeOf(folders)));
}

std::string SomeOf(std::span<const std::string_view> names) {
  constexpr size_t kShown = 8;
  if (names.size() <= kShown) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.first(kShown), ", "),
                     FormatCount(names.size() - kShown));
}

absl::StatusOr<Listing> FindSessionsWithProgress(const Location& root, Merging merging,
                                                 Dating dating) {
  Progress progress;
  return FindSessions(root, merging, dating, [&](size_t files) {
    progress.Update(fmt::format("Searching {}: {} so far", root.text(), CountOf(files, "profile")));
  });
}

std::string NothingFound(const Location& root) {
  return fmt::format(
      "no profiles (*.xplane.pb, *.xplane.riegeli, trace JSON) were found at any depth under {}. "
      "Capture one with: fleetprof capture -l {} -n HOST",
      root.text(), ShellQuote(root.text()));
}

void PrintProblems(const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) {
    PrintToStderr("{}: {}: {}\n",
                  problem.severity == Problem::Severity::kError ? "error" : "warning",
                  ToPrintable(problem.file), ToPrintable(problem.message));
  }
}

}  // namespace fleetprof::cli
