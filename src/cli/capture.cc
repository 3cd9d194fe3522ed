#include "capture/capture.h"

#include <fmt/core.h>

#include <memory>

#include "capture/advanced_option.h"
#include "capture/rescue.h"
#include "cli/capture_flags.h"
#include "cli/capture_output.h"
#include "cli/commands.h"

namespace fleetprof::cli {
namespace {

struct CaptureFlags {
  CapturePlan plan;
  std::string log_directory;
  HostFlags hosts;
  std::vector<std::string> options;
  bool json = false;
};

absl::StatusOr<CapturePlan> PlanOf(const CaptureFlags& flags) {
  CapturePlan plan = flags.plan;
  FP_ASSIGN_OR_RETURN(plan.log_directory, Location::Parse(flags.log_directory));
  FP_ASSIGN_OR_RETURN(plan.hosts, flags.hosts.Addresses());
  if (plan.hosts.empty()) {
    return absl::InvalidArgumentError("no host to capture: give -n HOST or --hosts-file FILE");
  }
  plan.rescue_directory = DefaultRescueDirectory();
  for (const std::string& text : flags.options) {
    const auto option = ParseAdvancedOption(text);
    if (!option.ok()) return WithContext("--option", option.status());
    plan.profile.advanced_configuration[option->first] = option->second;
  }
  return plan;
}

absl::StatusOr<CaptureOutcome> CaptureOnTerminal(const CapturePlan& plan) {
  TerminalObserver observer;
  return Capture(plan, observer);
}

Exit Run(const CaptureFlags& flags) {
  const absl::StatusOr<CapturePlan> plan = PlanOf(flags);
  if (!plan.ok()) return Fail(plan.status(), Exit::kUsage);
  const absl::StatusOr<CaptureOutcome> outcome = CaptureOnTerminal(*plan);
  if (!outcome.ok()) return Fail(outcome.status());

  fmt::print("{}", flags.json ? CaptureAsJson(*outcome) : CaptureAsText(*outcome));
  const size_t stored = outcome->StoredCount();
  if (stored == outcome->hosts.size()) return Exit::kDone;
  return stored == 0 ? Exit::kFailed : Exit::kPartial;
}

}  // namespace

Command CaptureCommand() {
  const auto flags = std::make_shared<CaptureFlags>();
  CapturePlan& plan = flags->plan;
  return {
      .name = "capture",
      .summary = "Capture a profile from all hosts of a running job at once",
      .example = "fleetprof capture -l logs -n worker0 worker1:9013 -d 2s",
      .flags =
          {
              {"-l,--log-directory", "DIR", "Where the session is stored: a folder, gs:// or s3://",
               &flags->log_directory, true},
              flags->hosts.ListFlag(),
              flags->hosts.FileFlag(),
              flags->hosts.PortFlag(),
              {"-d,--duration", "TIME", "The window: 2000 (ms, the default) or 2s; 0 until Ctrl-C",
               Duration(&plan.duration)},
              {"--delay", "TIME", "Wait this long before the window", Duration(&plan.delay)},
              {"--timeout", "TIME", "Wait this long for traces after the window (default 10m)",
               PositiveDuration(&plan.timeout)},
              {"--connect-timeout", "TIME", "Start without hosts that take longer (default 5s)",
               PositiveDuration(&plan.connect_timeout)},
              {"--retries", "N", "More windows to try while every trace is empty (default 3)",
               IntegerIn(0, 1'000'000, &plan.retries)},
              {"--session-id", "NAME", "The session's folder (default session_<time>)",
               SessionName(&plan.session_name)},
              {"--host-tracer-level", "N", "0 off, 1 annotations, 2 also ops (default), 3 all",
               IntegerIn(0, 3, &plan.profile.host_tracer_level)},
              {"--device-tracer-level", "N", "0 off, 1 on (default)",
               IntegerIn(0, 1, &plan.profile.device_tracer_level)},
              {"--python-tracer-level", "N", "0 off (default), 1 every Python call",
               IntegerIn(0, 1, &plan.profile.python_tracer_level)},
              {"--option", "KEY=VALUE...", "Entries of advanced_configuration: bool, int or text",
               &flags->options},
              {"--json", "", "Print the result as JSON", &flags->json},
          },
      .run = [flags] { return Run(*flags); },
  };
}

}  // namespace fleetprof::cli
