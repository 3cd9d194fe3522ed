#include "catalog/report.h"

#include <fmt/core.h>

#include <memory>

#include "base/progress.h"
#include "base/text.h"
#include "catalog/json.h"
#include "catalog/load.h"
#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/report_text.h"

namespace fleetprof::cli {
namespace {

struct Options {
  std::vector<std::string> paths;
  std::string session;
  bool json = false;
};

absl::StatusOr<Session> ChooseSession(const Location& root, const std::string& name) {
  FP_ASSIGN_OR_RETURN(Listing listing, FindSessionsWithProgress(root));
  const absl::StatusOr<const Session*> chosen =
      listing.sessions.empty() ? absl::NotFoundError(NothingFound(root))
                               : listing.Find(name.empty() ? listing.sessions.front().name : name);
  // What could not be searched may hold the session that was meant.
  if (chosen.ok()) {
    std::erase_if(listing.problems, [&](const Problem& problem) {
      return problem.file.starts_with((*chosen)->location.text() + "/");
    });
    for (Problem& problem : listing.problems) problem.severity = Problem::Severity::kWarning;
  }
  PrintProblems(listing.problems);
  if (chosen.ok()) return **chosen;
  if (listing.sessions.empty()) return chosen.status();
  return absl::Status(chosen.status().code(),
                      fmt::format("{}. List them with: fleetprof sessions {}",
                                  MessageOf(chosen.status()), ShellQuote(root.text())));
}

Report ReportWithProgress(const Session& session) {
  Progress progress;
  return MakeReport(session, [&](size_t done) {
    progress.Update(fmt::format("Read {} of {}", done, CountOf(session.files.size(), "file")));
  });
}

Exit Run(const Options& options) {
  std::vector<Session> sessions;
  for (const std::string& path : options.paths) {
    const absl::StatusOr<Location> root = Location::Parse(path);
    if (!root.ok()) return Fail(root.status(), Exit::kUsage);
    absl::StatusOr<Session> session = ChooseSession(*root, options.session);
    if (!session.ok()) return Fail(session.status());
    sessions.push_back(*std::move(session));
  }

  const Report report = ReportWithProgress(Combine(sessions));
  PrintProblems(report.problems);
  fmt::print("{}", options.json ? ReportJson(report, 2) + "\n" : ReportText(report));
  if (report.summary.hosts.empty()) return Exit::kFailed;
  return CountErrors(report.problems) > 0 ? Exit::kPartial : Exit::kDone;
}

}  // namespace

Command ReportCommand() {
  const auto options = std::make_shared<Options>();
  return {.name = "report",
          .summary = "Show where the time went, and which host holds the others up",
          .example = "fleetprof report ~/logs --session run1/session_2026_12_25_10_00_00",
          .flags = {{"PATH", "", std::string(kPathHelp) + "; several make one session",
                     &options->paths, true},
                    {"--session", "NAME", "The session to report (default: the newest)",
                     &options->session},
                    {"--json", "", "Print JSON", &options->json}},
          .run = [options] { return Run(*options); }};
}

}  // namespace fleetprof::cli
