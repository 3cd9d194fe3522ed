
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/progress.h"
#include "base/standard_error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/comment.h"
#include "cli/diff_text.h"
#include "cli/flag_values.h"
#include "cli/listing.h"
#include "cli/memory_flag.h"
#include "cli/session_choice.h"
#include "session/diff.h"
#include "session/load.h"
#include "session/session.h"

namespace fleetprof::cli {
namespace {

struct DiffFlags {
  SessionChoice a{.paths = {""}, .flag = "--session-a"};
  SessionChoice b{.flag = "--session-b"};
  std::vector<std::string> more_paths;  // After the first: B, or with --vs the rest of A.
  bool no_merge = false;
  std::optional<double> fail_over;  // A share.
  bool json = false;
  bool markdown = false;
  bool all = false;
  std::optional<size_t> limit;
};

std::vector<Problem> ProblemsOf(std::string_view name, const DiffSide& side) {
  std::vector<Problem> problems = side.problems;
  for (Problem& problem : problems) problem.file = fmt::format("{} of {}", problem.file, name);
  return problems;
}

std::shared_ptr<const DiffSide> Read(std::string_view name, const ListedSession& session) {
  std::shared_ptr<const DiffSide> side = [&] {
    Progress progress;
    return Session(session).diff_side([&](size_t done) {
      progress.Update(
          fmt::format("{}: read {} of {}", name, done, CountOf(session.files.size(), "file")));
    });
  }();
  PrintProblems(ProblemsOf(name, *side));
  return side;
}

// Says on standard error what --fail-over makes of it.
Exit Gate(const Comparison& comparison, double share) {
  const std::optional<bool> regression = IsRegression(comparison, share);
  const Change& time = comparison.time;
  if (!regression && time.margin) {
    return Fail(absl::FailedPreconditionError(fmt::format(
        "--fail-over cannot judge: B measures {:.3g}% slower, which is over the limit of {:g}% and "
        "within noise of ±{:.1f}%. Capture for longer",
        100 * time.Difference() / time.a, 100 * share, 100 * *time.margin / time.a)));
  }
  if (!regression) {
    return Fail(absl::FailedPreconditionError(
        fmt::format("--fail-over cannot judge so few {}s: capture for longer", comparison.Unit())));
  }
  if (*regression) {
    PrintToStderr("Regression: B is slower by more than {:g}%, and beyond noise.\n", 100 * share);
    return Exit::kRegression;
  }
  if (!time.IsBeyondNoise() && time.Difference() + *time.margin > share * time.a) {
    PrintToStderr(
        "No regression is shown, but noise of ±{:.1f}% could hide one of {:g}%: capture for "
        "longer.\n",
        100 * *time.margin / time.a, 100 * share);
  }
  return Exit::kDone;
}

std::string DiffOutput(const DiffSide& a, const DiffSide& b, const Comparison& comparison,
                       const DiffFlags& options) {
  if (options.json) {
    return DiffJson(a, b, comparison,
                    {.fail_over = options.fail_over, .limit = options.limit, .indent = 2}) +
           "\n";
  }
  Document document = DiffDocument(a, b, comparison, options.all, options.limit);
  if (!options.markdown) return ToText(document);
  std::vector<Problem> problems = ProblemsOf("A", a);
  std::ranges::move(ProblemsOf("B", b), std::back_inserter(problems));
  return CommentOf(std::move(document), problems,
                   options.all || options.limit ? MarkdownRoom() : kRoomOfSummary);
}

Exit PrintDiff(const ListedSession& first, const ListedSession& second, const DiffFlags& options) {
  const std::shared_ptr<const DiffSide> a = Read("A", first);
  const std::shared_ptr<const DiffSide> b = Read("B", second);
  const absl::StatusOr<Comparison> comparison = CompareSessions(*a, *b);
  if (!comparison.ok()) return Fail(comparison.status());
  fmt::print("{}", DiffOutput(*a, *b, *comparison, options));
  std::fflush(stdout);
  const Exit gate = options.fail_over ? Gate(*comparison, *options.fail_over) : Exit::kDone;
  const bool is_whole = CountErrors(a->problems) + CountErrors(b->problems) == 0;
  return gate == Exit::kDone && !is_whole ? Exit::kPartial : gate;
}

Exit RunDiff(DiffFlags& options) {
  if (options.json && options.markdown)
    return Fail(absl::InvalidArgumentError("choose --json or --markdown"), Exit::kUsage);
  if (!options.b.paths.empty()) {
    std::ranges::copy(options.more_paths, std::back_inserter(options.a.paths));
  } else if (options.more_paths.size() == 1) {
    options.b.paths = options.more_paths;
  } else {
    return Fail(absl::InvalidArgumentError(
                    "give two paths, A and B; or for several on a side, A1 A2... --vs B1 B2..."),
                Exit::kUsage);
  }
  options.a.no_merge = options.b.no_merge = options.no_merge;
  return WithSession(options.a, [&](const ListedSession& a) {
    return WithSession(options.b, [&](const ListedSession& b) { return PrintDiff(a, b, options); });
  });
}

}  // namespace

Command DiffCommand() {
  const auto options = std::make_shared<DiffFlags>();
  return {
      .name = "diff",
      .summary = "Show how step time changed from one session to another, and why",
      .operands = "A B, or A... --vs B...",
      .example = "fleetprof diff ~/logs/baseline ~/logs/candidate --fail-over 5%",
      .flags = {{"A", "", std::string(kPathHelp) + "; the baseline", options->a.paths.data(), true},
                {"B", "", "The same, for what is judged against it", &options->more_paths},
                {"--vs", "PATH...", "B as several paths; all before it are then A",
                 &options->b.paths},
                {"--session-a", "NAME", "The session in A (default: the newest)", &options->a.name},
                {"--session-b", "NAME", "The session in B (default: the newest)", &options->b.name},
                NoMergeFlag(&options->no_merge),
                {"--fail-over", "PERCENT",
                 "Exit with 4 if B is slower by more than this; with 1 if noise leaves that open",
                 Percentage(&options->fail_over)},
                MemoryLimitFlag(),
                {"--all", "", "List every layer, op and span, also those within noise",
                 &options->all},
                LimitFlag("Print only the first N rows of each list (default: 10, or all as JSON)",
                          &options->limit),
                {"--json", "", "Print JSON", &options->json},
                {"--markdown", "", "Print Markdown, for a pull request", &options->markdown}},
      .run = [options] { return RunDiff(*options); }};
}

}  // namespace fleetprof::cli
