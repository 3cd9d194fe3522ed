#include "capture/collect/collect.h"

#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/interrupts.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/wrapped_job.h"
#include "capture/rescue.h"
#include "cli/capture_flags.h"
#include "cli/commands.h"
#include "session/json.h"

namespace fleetprof::cli {
namespace {

using Mode = CollectPlan::Mode;
using State = CollectedFile::State;

struct CollectFlags {
  std::string source;
  std::string destination;
  std::string session_name;
  bool follow = false;
  bool json = false;
  std::vector<std::string> command;
};

std::string_view NameOf(State state) {
  constexpr std::string_view kNames[] = {"shipped", "already there", "incomplete", "failed"};
  return kNames[static_cast<int>(state)];
}

std::string ClosingLine(const CollectPlan& plan, const CollectOutcome& outcome) {
  if (outcome.files.empty() && outcome.problems.empty()) {
    return fmt::format(
        "Nothing to ship: no trace (*.xplane.pb, *.xplane.riegeli, trace JSON) or event file was "
        "found under {}",
        plan.source.text());
  }
  uint64_t bytes = 0;
  for (const CollectedFile& file : outcome.files) {
    if (file.state == State::kShipped) bytes += file.bytes;
  }
  const size_t shipped = outcome.Count(State::kShipped);
  std::string text = fmt::format(
      "Shipped {} to {}",
      shipped == 0 ? "nothing"
                   : fmt::format("{} ({})", CountOf(shipped, "file"), FormatBytes(bytes)),
      plan.destination.text());
  for (const State state : {State::kAlreadyThere, State::kIncomplete, State::kFailed}) {
    const size_t count = outcome.Count(state);
    if (count > 0) text += fmt::format("; {} {}", FormatCount(count), NameOf(state));
  }
  return text;
}

std::string AsJson(const CollectPlan& plan, const CollectOutcome& outcome) {
  Json json = {{"source", ToValidUtf8(plan.source.text())},
               {"destination", ToValidUtf8(plan.destination.text())},
               {"files", Json::array()},
               {"problems", Json::array()},
               {"commands_to_finish", Json::array()}};
  for (const CollectedFile& file : outcome.files) {
    json["files"].push_back(
        {{"source", ToValidUtf8(file.source.text())},
         {"status", NameOf(file.state)},
         {"file", file.stored ? Json(ToValidUtf8(file.stored->text())) : Json()},
         {"bytes", file.stored ? Json(file.bytes) : Json()},
         {"message", TextJson(ToValidUtf8(file.message))}});
  }
  for (const Problem& problem : outcome.problems) {
    json["problems"].push_back(
        {{"file", ToValidUtf8(problem.file)}, {"message", ToValidUtf8(problem.message)}});
  }
  for (const std::string& command : outcome.commands_to_finish) {
    json["commands_to_finish"].push_back(ToValidUtf8(command));
  }
  return Dump(json, 2);
}

// Beside a job, every line goes to standard error and says whose it is.
class Terminal final : public CollectObserver {
 public:
  Terminal(const CollectPlan& plan, bool json) : plan_(plan), json_(json) {}

  void FinishWith(WrappedJob& job) { job_ = &job; }

  bool ShouldFinish() override { return job_ ? job_->HasEnded() : interrupts_.count() > 0; }
  void OnProgress(const std::string& text) override {
    if (interrupts_.count() > 0 && !std::exchange(interrupt_answered_, true)) {
      OnNotice("Shipping what is left. Ctrl-C again gives it up.");
    }
    progress_.Update(Signed(text));
  }
  void OnNotice(const std::string& text) override { progress_.PrintLine(Signed(text)); }
  void OnShipped(const CollectedFile& file) override {
    if (json_) return;
    PrintResult(fmt::format("shipped  {}  {}", file.stored->RelativeTo(plan_.destination),
                            FormatBytes(file.bytes)));
  }

  void Conclude(const CollectOutcome& outcome) {
    for (const Problem& problem : outcome.problems) {
      OnNotice(fmt::format("error: {}: {}", problem.file, problem.message));
    }
    for (const CollectedFile& file : outcome.files) {
      if (file.message.empty()) continue;
      OnNotice(fmt::format("error: {}: {}{}", file.source.text(), file.message,
                           file.stored ? ". It is stored as " + file.stored->text() : ""));
    }
    if (json_) {
      progress_.Clear();
      fmt::print("{}\n", AsJson(plan_, outcome));
    } else {
      PrintResult(ClosingLine(plan_, outcome));
    }
    for (const std::string& command : outcome.commands_to_finish) {
      OnNotice("Not everything was shipped. To finish, run: " + command);
    }
  }

 private:
  std::string Signed(const std::string& text) const { return job_ ? "fleetprof: " + text : text; }

  // A reader of standard output that has gone must not stop the shipping, so nothing here throws.
  void PrintResult(const std::string& text) {
    if (job_) return OnNotice(text);
    progress_.Clear();
    std::puts(ToPrintable(text).c_str());
    std::fflush(stdout);
  }

  const CollectPlan& plan_;
  const bool json_;
  WrappedJob* job_ = nullptr;
  InterruptCounter interrupts_{1};
  bool interrupt_answered_ = false;
  Progress progress_;
};

absl::StatusOr<CollectPlan> PlanOf(const CollectFlags& flags) {
  CollectPlan plan{.session_name = flags.session_name,
                   .mode = flags.follow ? Mode::kFollow : Mode::kOnce,
                   .rescue_directory = DefaultRescueDirectory()};
  if (!flags.command.empty()) plan.mode = Mode::kBesideJob;
  if (!flags.command.empty() && flags.json) {
    return absl::InvalidArgumentError(
        "--json cannot go with -- COMMAND, since standard output is the job's");
  }
  FP_ASSIGN_OR_RETURN(plan.source, Location::Parse(flags.source));
  FP_ASSIGN_OR_RETURN(plan.destination, Location::Parse(flags.destination));
  FP_RETURN_IF_ERROR(CheckCollectPlan(plan));
  return plan;
}

Exit CollectAndReport(const CollectPlan& plan, Terminal& terminal) {
  const absl::StatusOr<CollectOutcome> outcome = Collect(plan, terminal);
  if (!outcome.ok()) return Fail(outcome.status());
  terminal.Conclude(*outcome);
  const size_t whole = outcome->Count(State::kShipped) + outcome->Count(State::kAlreadyThere);
  if (whole == outcome->files.size() && outcome->problems.empty()) return Exit::kDone;
  return outcome->Count(State::kFailed) == outcome->files.size() ? Exit::kFailed : Exit::kPartial;
}

Exit CollectBesideJob(const CollectPlan& plan, const std::vector<std::string>& command,
                      Terminal& terminal) {
  const auto job = WrappedJob::Start(command);
  if (!job.ok()) return FailToStart(job.status());
  terminal.FinishWith(**job);
  try {
    CollectAndReport(plan, terminal);
  } catch (const std::exception& error) {
    // Leaving now would take the job down too, in a container.
    Fail(absl::InternalError(fmt::format("shipping has stopped: {}", error.what())));
  }
  return Exit{(*job)->Wait()};
}

Exit RunCollect(const CollectFlags& flags) {
  const absl::StatusOr<CollectPlan> plan = PlanOf(flags);
  if (!plan.ok()) return Fail(plan.status(), Exit::kUsage);
  Terminal terminal(*plan, flags.json);
  return plan->mode == Mode::kBesideJob ? CollectBesideJob(*plan, flags.command, terminal)
                                        : CollectAndReport(*plan, terminal);
}

}  // namespace

Command CollectCommand() {
  const auto flags = std::make_shared<CollectFlags>();
  return {
      .name = "collect",
      .summary = "Ship the traces and event files that a job writes to local disk",
      .example =
          "fleetprof collect /tmp/logs -l gs://bucket/run1\n"
          "  fleetprof collect /tmp/logs -l gs://bucket/run1 -- python train.py\n\n"
          "With -- COMMAND it runs the job, ships while it runs and at its end, and returns its "
          "exit status.",
      .flags =
          {
              {"SRC", "", "The local folder that the job writes to", &flags->source, true},
              {"-l,--log-directory", "DEST", "Where the files go: a folder, gs:// or s3://",
               &flags->destination, true},
              {"--follow", "", "Keep shipping until Ctrl-C or SIGTERM", &flags->follow},
              {"--session-id", "NAME",
               "File the traces under this session; later captures get NAME_2, ...",
               SessionName(&flags->session_name)},
              {"--json", "", "Print the result as JSON", &flags->json},
          },
      .wrapped_command = &flags->command,
      .run = [flags] { return RunCollect(*flags); },
  };
}

}  // namespace fleetprof::cli
