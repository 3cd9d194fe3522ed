#include <fmt/core.h>

#include <memory>

#include "base/standard_error.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/session_choice.h"
#include "session/json.h"
#include "session/load.h"
#include "table/table.h"

namespace fleetprof::cli {
namespace {

struct SessionsFlags {
  std::string path;
  std::string name;
  bool newest = false;
  bool json = false;
  bool no_merge = false;
};

std::string SomeHosts(const ListedSession& session) {
  constexpr size_t kShown = 3;
  std::string names;
  for (size_t i = 0; i < std::min(session.files.size(), kShown); ++i) {
    names += (i == 0 ? "" : ", ") + session.files[i].host;
  }
  if (session.files.size() > kShown) names += ", ...";
  const int64_t missing = session.world_size.value_or(0) - std::ssize(session.files);
  if (missing <= 0) return names;
  return fmt::format("{} ({} of {} missing)", names, FormatCount(missing),
                     CountOf(session.files.size() + missing, "rank"));
}

std::string CaptureTimeText(const ListedSession& session) {
  if (session.captured_unix_ns) return FormatUtc(*session.captured_unix_ns);
  return FormatUtc(session.ModifiedUnixNs()) + " (modified)";
}

Table SessionsTable(const std::vector<ListedSession>& sessions) {
  Table table{.columns = {{"Session", Unit::kText},
                          {"Captured", Unit::kText},
                          {"Size", Unit::kBytes},
                          {"Hosts", Unit::kCount},
                          {"", Unit::kText}}};
  for (const ListedSession& session : sessions) {
    table.rows.push_back({session.name, CaptureTimeText(session), session.Bytes(),
                          session.files.size(), SomeHosts(session)});
  }
  return table;
}

void PrintSessions(const std::vector<ListedSession>& sessions, const SessionsFlags& options) {
  if (options.json) {
    fmt::print("{}\n", SessionsJson(sessions, 2));
  } else if (!sessions.empty()) {
    fmt::print("{}", ToText(SessionsTable(sessions)));
    for (const ListedSession& session : sessions) {
      if (!session.merged_from.empty()) fmt::print("{}\n", MergeNote(session));
    }
  }
}

Exit PrintChosenSession(const Location& root, const SessionsFlags& options) {
  if (options.newest && !options.name.empty()) {
    return Fail(absl::InvalidArgumentError("choose --newest or --session"), Exit::kUsage);
  }
  const absl::StatusOr<ListedSession> session =
      ChooseSession(root, {.name = options.name, .no_merge = options.no_merge});
  if (!session.ok()) return Fail(session.status());
  PrintSessions({*session}, options);
  return Exit::kDone;
}

Exit RunSessions(const SessionsFlags& options) {
  const absl::StatusOr<Location> root = Location::Parse(options.path);
  if (!root.ok()) return Fail(root.status(), Exit::kUsage);
  if (options.newest || !options.name.empty()) return PrintChosenSession(*root, options);
  const absl::StatusOr<Listing> listing =
      FindSessionsWithProgress(*root, MergingFor(options.no_merge), Dating::kAll);
  if (!listing.ok()) return Fail(listing.status());

  PrintProblems(listing->problems);
  if (listing->sessions.empty()) PrintToStderr("{}\n", ToPrintable(NothingFound(*root)));
  PrintSessions(listing->sessions, options);
  return CountErrors(listing->problems) == 0 ? Exit::kDone : Exit::kPartial;
}

}  // namespace

Command SessionsCommand() {
  const auto options = std::make_shared<SessionsFlags>();
  return {.name = "sessions",
          .summary = "List the sessions under a path, newest first",
          .example = "fleetprof sessions ~/logs",
          .flags = {{"PATH", "", kPathHelp, &options->path, true},
                    {"--newest", "", "Only the session that other commands would choose",
                     &options->newest},
                    {"--session", "NAME", "Only this session", &options->name},
                    NoMergeFlag(&options->no_merge),
                    {"--json", "", "Print JSON", &options->json}},
          .run = [options] { return RunSessions(*options); }};
}

}  // namespace fleetprof::cli
