#include "cli/comment.h"

#include <algorithm>

namespace fleetprof::cli {

std::string CommentOf(Document document, const std::vector<Problem>& problems, MarkdownRoom room) {
  Passage listed;
  for (const Problem& problem : problems) {
    const bool is_error = problem.severity == Problem::Severity::kError;
    listed.facts.push_back({is_error ? "Error" : "Warning", problem.file + ": " + problem.message});
  }
  // Where the list is cut, the errors stay.
  std::ranges::stable_partition(listed.facts,
                                [](const Fact& fact) { return fact.title == "Error"; });
  document.insert(document.begin() + (document.empty() ? 0 : 1), std::move(listed));
  return ToMarkdown(document, room);
}

}  // namespace fleetprof::cli
