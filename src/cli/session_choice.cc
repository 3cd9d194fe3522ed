#include "cli/session_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/load.h"
#include "catalog/tables.h"
#include "cli/listing.h"

namespace fleetprof::cli {
namespace {

absl::StatusOr<Session> ChooseSession(const Location& root, const std::string& name,
                                      Merging merging) {
  FP_ASSIGN_OR_RETURN(Listing listing, FindSessionsWithProgress(root, merging));
  const absl::StatusOr<const Session*> chosen =
      listing.sessions.empty() ? absl::NotFoundError(NothingFound(root))
                               : listing.Find(name.empty() ? listing.sessions.front().name : name);
  // What could not be searched may hold the session that was meant.
  if (chosen.ok()) {
    listing.problems = listing.ProblemsBeyond(**chosen);
    for (Problem& problem : listing.problems) problem.severity = Problem::Severity::kWarning;
  }
  PrintProblems(listing.problems);
  if (chosen.ok()) return **chosen;
  if (listing.sessions.empty()) return chosen.status();
  return absl::Status(chosen.status().code(),
                      fmt::format("{}. List them with: fleetprof sessions {}",
                                  MessageOf(chosen.status()), ShellQuote(root.text())));
}

}  // namespace

Exit WithSession(const SessionChoice& choice, const std::function<Exit(const Session&)>& use) {
  std::vector<Session> sessions;
  for (const std::string& path : choice.paths) {
    const absl::StatusOr<Location> root = Location::Parse(path);
    if (!root.ok()) return Fail(root.status(), Exit::kUsage);
    absl::StatusOr<Session> session =
        ChooseSession(*root, choice.name, MergingFor(choice.no_merge));
    if (!session.ok()) return Fail(session.status());
    const bool is_new = std::ranges::count(sessions, session->location, &Session::location) == 0;
    if (is_new && !session->merged_from.empty()) fmt::print(stderr, "{}\n", MergeNote(*session));
    sessions.push_back(*std::move(session));
  }
  return use(Combine(sessions));
}

Exit ExitFor(size_t hosts_read, const std::vector<Problem>& problems) {
  if (hosts_read == 0) return Exit::kFailed;
  return CountErrors(problems) > 0 ? Exit::kPartial : Exit::kDone;
}

Flag HostsFlag(std::string help, std::vector<std::string>* hosts) {
  return {"--hosts", "A,B", std::move(help), [hosts](const std::string& text) {
            *hosts = ParseHostList(text);
            return absl::OkStatus();
          }};
}

Flag StepsFlag(std::string help, std::optional<StepRange>* steps) {
  return {"--steps", "FIRST-LAST", std::move(help), [steps](const std::string& text) {
            FP_ASSIGN_OR_RETURN(*steps, ParseStepRange(text));
            return absl::OkStatus();
          }};
}

}  // namespace fleetprof::cli
