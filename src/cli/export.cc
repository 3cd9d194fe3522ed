#include "session/export.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <memory>

#include "base/interrupts.h"
#include "base/progress.h"
#include "base/standard_error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/memory_flag.h"
#include "cli/output_file.h"
#include "cli/session_choice.h"
#include "store/pending_file.h"

namespace fleetprof::cli {
namespace {

struct ExportFlags {
  std::string output;
  SessionChoice session;
  ExportChoice choice;
};

// Unlike the other durations on the command line, it may be a fraction of a millisecond.
FlagParser Moment(double* ns) {
  return [ns](const std::string& text) {
    constexpr std::pair<std::string_view, double> kUnits[] = {
        {"", 1e6},   {"m", 60e9}, {"min", 60e9}, {"s", 1e9}, {"sec", 1e9},
        {"ms", 1e6}, {"µs", 1e3}, {"us", 1e3},   {"ns", 1}};
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, *ns);
    for (const auto& [unit, scale] : kUnits) {
      if (error != std::errc() || !std::isfinite(*ns) || ToLower(Trim({rest, end})) != unit)
        continue;
      *ns *= scale;
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(
        fmt::format("'{}' is not a time, such as 1.5s, 20ms or 250us", text));
  };
}

absl::StatusOr<ExportOutcome> Export(const ListedSession& session, const ExportFlags& options,
                                     const ByteSink& sink) {
  Progress progress;
  return ExportSession(session, options.choice, sink,
                       [&](const std::string& words) { progress.Update(words); });
}

absl::Status WriteOut(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size()) return absl::OkStatus();
  const int error = errno;
  std::clearerr(stdout);
  return ErrnoError("cannot write the output", error);
}

absl::StatusOr<ExportOutcome> ExportToFile(const ListedSession& session,
                                           const ExportFlags& options) {
  FP_ASSIGN_OR_RETURN(const Location location,
                      FileToReplace(options.output, session, {"-o", "trace.json.gz"}));

  // Ctrl-C ends the reading at once. From the first bytes on, it must remove the unfinished file.
  std::optional<InterruptCounter> interrupts;
  std::optional<PendingFile> file;
  const auto sink = [&](std::string_view bytes) {
    if (!file) {
      interrupts.emplace(1);
      FP_ASSIGN_OR_RETURN(PendingFile started, PendingFile::Start(location.Parent()));
      file.emplace(std::move(started));
    }
    if (interrupts->count() > 0) return absl::CancelledError("interrupted; nothing was written");
    return file->Append(bytes);
  };
  FP_ASSIGN_OR_RETURN(ExportOutcome outcome, Export(session, options, sink));
  FP_RETURN_IF_ERROR(file->Publish(location.Name(), IfExists::kReplace));
  return outcome;
}

Exit Convert(const ListedSession& session, const ExportFlags& options) {
  const bool to_file = !options.output.empty() && options.output != "-";
  const absl::StatusOr<ExportOutcome> outcome =
      to_file ? ExportToFile(session, options) : Export(session, options, WriteOut);
  if (absl::IsInvalidArgument(outcome.status())) return Fail(outcome.status(), Exit::kUsage);
  if (!outcome.ok()) return Fail(outcome.status());
  PrintProblems(outcome->problems);
  if (outcome->aggregated > 0) {
    PrintToStderr("Left out, as totals with no place in time: {}.\n",
                  CountOf(outcome->aggregated, "aggregated event"));
  }
  PrintToStderr("Wrote {} of {}{}.\n", CountOf(outcome->events, "event"),
                CountOf(outcome->hosts, "host"),
                to_file ? " to " + ToPrintable(options.output) : "");
  return ExitFor(outcome->hosts, outcome->problems);
}

Exit RunExport(ExportFlags& options) {
  options.choice.format = ExportFormat::OfName(options.output);
  if (options.output.empty() && isatty(STDOUT_FILENO) != 0) {
    return Fail(absl::InvalidArgumentError(
                    "the output would flood this terminal; add -o trace.pftrace, or redirect it"),
                Exit::kUsage);
  }
  return WithSession(options.session,
                     [&](const ListedSession& session) { return Convert(session, options); });
}

}  // namespace

Command ExportCommand() {
  const auto options = std::make_shared<ExportFlags>();
  ExportChoice& choice = options->choice;
  return {.name = "export",
          .summary = "Write a session for Perfetto, in its own format or as Chrome trace JSON",
          .operands = "PATH...",
          .example = "fleetprof export ~/logs --steps 10-12 -o trace.pftrace",
          .flags = {{"PATH", "", kPathsHelp, &options->session.paths, true},
                    {"-o,--output", "FILE",
                     "A .pftrace, .json or .json.gz (default: JSON on standard output)",
                     &options->output},
                    {"--session", "NAME", "The session to export (default: the newest)",
                     &options->session.name},
                    NoMergeFlag(&options->session.no_merge),
                    MemoryLimitFlag(),
                    HostsFlag("Only these hosts", &choice.hosts),
                    StepsFlag("Only events that start in these steps", &choice.steps),
                    {"--start", "TIME", "Only events that reach past this time: 1.5s, 20ms, 250us",
                     Moment(&choice.start_ns)},
                    {"--end", "TIME", "Only events that start before this time",
                     Moment(&choice.end_ns)}},
          .run = [options] { return RunExport(*options); }};
}

}  // namespace fleetprof::cli
