#include "cli/session_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/standard_error.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/listing.h"
#include "session/discovery/dating.h"
#include "session/load.h"
#include "session/tables.h"

namespace fleetprof::cli {
namespace {

// An older session must never stand in for the newest.
absl::StatusOr<const ListedSession*> Newest(const Listing& listing, const SessionChoice& choice) {
  const ListedSession& readable = listing.sessions.front();
  if (listing.unreadable.empty() || IsNewer(readable, listing.unreadable.front())) return &readable;
  return absl::FailedPreconditionError(
      fmt::format("{} may be the newest session, and has no profile that can be read. To use an "
                  "older one, name it: {} {}",
                  listing.unreadable.front().name, choice.flag, ShellQuote(readable.name)));
}

std::string ChoiceNote(const Listing& listing, const Location& root, const SessionChoice& choice) {
  const ListedSession& chosen = listing.sessions.front();
  std::string basis = "by its name, as it records no time";
  if (chosen.window) basis = "captured " + FormatUtc(chosen.window->start_unix_ns);
  if (!chosen.captured_unix_ns && chosen.recency > 0) basis = "as far as can be told";
  std::string note =
      fmt::format("Chose {}, the newest of {} under {} ({}). {} names another.", chosen.name,
                  CountOf(listing.sessions.size(), "session"), root.text(), basis, choice.flag);
  std::vector<std::string_view> simultaneous;
  for (const ListedSession& other : std::span(listing.sessions).subspan(1)) {
    const bool overlaps = chosen.window && other.window && other.window->has_stop() &&
                          MayOverlap(*chosen.window, *other.window);
    if (overlaps) simultaneous.push_back(other.name);
  }
  if (simultaneous.empty() || choice.no_merge) return note;
  return fmt::format(
      "{} Captured at the same time: {}. If they are parts of one job, give their folders as "
      "several paths.",
      note, SomeOf(simultaneous));
}

}  // namespace

absl::StatusOr<ListedSession> ChooseSession(const Location& root, const SessionChoice& choice) {
  const bool is_named = !choice.name.empty();
  FP_ASSIGN_OR_RETURN(Listing listing,
                      FindSessionsWithProgress(root, MergingFor(choice.no_merge),
                                               is_named ? Dating::kNone : Dating::kIfSeveral));
  absl::StatusOr<const ListedSession*> chosen = absl::NotFoundError(NothingFound(root));
  if (!listing.sessions.empty()) {
    chosen = is_named ? listing.Find(choice.name) : Newest(listing, choice);
  }
  // What could not be searched may hold the session that was meant.
  if (chosen.ok()) {
    listing.problems = listing.ProblemsBeyond(**chosen);
    for (Problem& problem : listing.problems) problem.severity = Problem::Severity::kWarning;
  }
  PrintProblems(listing.problems);
  if (chosen.ok() && !is_named && listing.sessions.size() > 1) {
    PrintToStderr("{}\n", ToPrintable(ChoiceNote(listing, root, choice)));
  }
  if (chosen.ok()) return **chosen;
  if (listing.sessions.empty() || !is_named) return chosen.status();
  return absl::Status(chosen.status().code(),
                      fmt::format("{}. List them with: fleetprof sessions {}",
                                  MessageOf(chosen.status()), ShellQuote(root.text())));
}

Exit WithSession(const SessionChoice& choice,
                 const std::function<Exit(const ListedSession&)>& use) {
  std::vector<ListedSession> sessions;
  for (const std::string& path : choice.paths) {
    const absl::StatusOr<Location> root = Location::Parse(path);
    if (!root.ok()) return Fail(root.status(), Exit::kUsage);
    absl::StatusOr<ListedSession> session = ChooseSession(*root, choice);
    if (!session.ok()) return Fail(session.status());
    const bool is_new =
        std::ranges::count(sessions, session->location, &ListedSession::location) == 0;
    if (is_new && !session->merged_from.empty()) PrintToStderr("{}\n", MergeNote(*session));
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
