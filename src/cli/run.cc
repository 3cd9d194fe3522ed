#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <memory>

#include "base/standard_error.h"
#include "base/text.h"
#include "base/wrapped_job.h"
#include "capture/client/address.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "run/listener.h"

namespace fleetprof::cli {
namespace {

struct RunFlags {
  Address listen{"127.0.0.1"};
  int warm_up_seconds = 1;
  std::vector<std::string> command;
};

void WarnOfNoCapture(const absl::Status& cause) {
  PrintToStderr("fleetprof: warning: the job runs, but cannot be captured: {}\n",
                ToPrintable(MessageOf(cause)));
}

// Returns when the job has ended.
void KeepListening(run::Listener& listener, WrappedJob& job) {
  constexpr int kMostWarnings = 5;
  int restarts = 0;
  while (true) {
    siginfo_t ended{};
    const bool waited = waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) == 0;
    if (job.HasEnded()) return;
    if (!waited) continue;
    // As a container's first process, this one also inherits the job's orphans.
    waitpid(ended.si_pid, nullptr, 0);
    if (ended.si_pid != listener.pid()) continue;
    const absl::Status restarted = listener.Restart();
    if (++restarts > kMostWarnings) continue;
    if (restarted.ok()) {
      PrintToStderr("fleetprof: warning: the listener ended, and has been started again\n");
    } else {
      WarnOfNoCapture(restarted);
    }
  }
}

Exit RunJob(const RunFlags& flags) {
  if (flags.command.empty()) {
    return Fail(absl::InvalidArgumentError("give the job after --, as in: fleetprof run -- "
                                           "torchrun --nproc-per-node 8 train.py"),
                Exit::kUsage);
  }
  // A warning that nobody reads must not end this process.
  std::signal(SIGPIPE, SIG_IGN);
  const auto listener =
      run::Listener::Start({flags.listen.ToString(), std::chrono::seconds(flags.warm_up_seconds)});
  if (listener.ok()) {
    for (const auto& [name, value] : (*listener)->folder().JobEnvironment()) {
      setenv(name.c_str(), value.c_str(), 1);
    }
  } else {
    WarnOfNoCapture(listener.status());
  }
  const auto job = WrappedJob::Start(flags.command);
  if (!job.ok()) return FailToStart(job.status());
  if (!listener.ok()) return Exit{(*job)->Wait()};
  KeepListening(**listener, **job);
  const int status = (*job)->Wait();
  if ((*listener)->Stop() && status != 0) {
    PrintToStderr(
        "fleetprof: warning: a rank ended during a capture. PyTorch can then crash with SIGSEGV "
        "as it exits, after the script has finished\n");
  }
  return Exit{status};
}

}  // namespace

Command RunCommand() {
  const auto flags = std::make_shared<RunFlags>();
  const FlagParser listen = [out = &flags->listen](const std::string& text) {
    FP_ASSIGN_OR_RETURN(*out, Address::Parse(text, kDefaultProfilerPort));
    return absl::OkStatus();
  };
  return {
      .name = "run",
      .summary = "Run a plain PyTorch job so that its ranks on this machine can be captured",
      .operands = "-- COMMAND...",
      .example =
          "fleetprof run -- python train.py\n\n"
          "COMMAND is what you would run anyway, such as torchrun. Its signals and its exit status "
          "are passed on.",
      .flags =
          {
              {"--listen", "ADDRESS:PORT",
               "Default 127.0.0.1:9012. With 0.0.0.0, anyone who reaches the port may capture",
               listen},
              {"--warm-up", "SECONDS", "What the profiler gets before a window (default 1)",
               IntegerIn(0, 60, &flags->warm_up_seconds)},
          },
      .wrapped_command = &flags->command,
      .run = [flags] { return RunJob(*flags); },
  };
}

}  // namespace fleetprof::cli
