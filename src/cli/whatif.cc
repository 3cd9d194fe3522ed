#include <fmt/format.h>
#include <fmt/ranges.h>
#include "base/text.h"
#include "base/time.h"
#include "cli/commands.h"
#include "cli/memory_flag.h"
#include "cli/session_choice.h"
#include "session/replayed.h"
#include "session/session.h"

namespace fleetprof::cli {
namespace {

struct WhatIfFlags {
  SessionChoice choice;
  std::vector<std::string> fixes;
  std::optional<StepRange> steps;
  bool json = false;
};

std::string PredictionText(const Prediction& prediction) {
  const double share = 100 * std::abs(prediction.gain_ms) / prediction.step_ms;
  const std::string_view whole = prediction.per_step ? "A step" : "The capture";
  std::string text =
      share < 0.05 ? fmt::format("{} would still take {}: that is not what the job waits for.\n",
                                 whole, FormatMilliseconds(prediction.step_ms))
                   : fmt::format("{} would take {} instead of {}: a {} of {} ({:.1f}%).\n", whole,
                                 FormatMilliseconds(prediction.predicted_ms()),
                                 FormatMilliseconds(prediction.step_ms),
                                 prediction.gain_ms > 0 ? "gain" : "loss",
                                 FormatMilliseconds(std::abs(prediction.gain_ms)), share);
  for (const std::string& note : prediction.notes) text += note + "\n";
  return text;
}

Exit RunWhatIf(const WhatIfFlags& options) {
  std::vector<Fix> fixes;
  for (const std::string& text : options.fixes) {
    absl::StatusOr<Fix> fix = ParseFix(text);
    if (!fix.ok()) return Fail(fix.status(), Exit::kUsage);
    fixes.push_back(*std::move(fix));
  }
  return WithSession(options.choice, [&](const ListedSession& session) {
    const std::shared_ptr<const ReplayedJob> job =
        Session(session).replayed(options.steps.value_or(StepRange()));
    PrintProblems(job->problems());
    const absl::StatusOr<Prediction> prediction = job->Predict(fixes);
    if (!prediction.ok()) return Fail(prediction.status());
    fmt::print("{}", options.json ? PredictionJson(*prediction, job->problems(), 2) + "\n"
                                  : PredictionText(*prediction));
    return ExitFor(job->graph().hosts.size(), job->problems());
  });
}

}  // namespace

Command WhatIfCommand() {
  const auto options = std::make_shared<WhatIfFlags>();
  return {.name = "whatif",
          .summary = "Replay the job with something fixed, and show what a step would gain",
          .operands = "PATH... --fix FIX...",
          .example = "fleetprof whatif ~/logs --fix host=worker1 span=load_batch:0.5",
          .flags = {{"PATH", "", kPathsHelp, &options->choice.paths, true},
                    {"--fix", "FIX...",
                     "host=NAME, op=GLOB:FACTOR, span=GLOB:FACTOR, self=GLOB:FACTOR, "
                     "time=KIND:FACTOR, collectives:FACTOR, waste=KIND, balance, even or no-sync",
                     &options->fixes, true},
                    {"--session", "NAME", "The session to replay (default: the newest)",
                     &options->choice.name},
                    NoMergeFlag(&options->choice.no_merge),
                    StepsFlag("Only these steps", &options->steps),
                    MemoryLimitFlag(),
                    {"--json", "", "Print JSON", &options->json}},
          .run = [options] { return RunWhatIf(*options); }};
}

}  // namespace fleetprof::cli
