#include "capture/capture.h"

#include <fmt/core.h>

#include <cstdlib>
#include <memory>

#include "base/time.h"
#include "capture/advanced_option.h"
#include "capture/hosts_file.h"
#include "capture/session_folder.h"
#include "cli/capture_output.h"
#include "cli/commands.h"

namespace fleetprof::cli {
namespace {

struct CaptureFlags {
  CapturePlan plan;
  std::string log_directory;
  std::vector<std::string> hosts;
  std::string hosts_file;
  int port = kDefaultProfilerPort;
  std::vector<std::string> options;
  bool json = false;
};

FlagParser Duration(std::chrono::milliseconds* out) {
  return [out](const std::string& text) {
    FP_ASSIGN_OR_RETURN(*out, ParseDuration(text));
    return absl::OkStatus();
  };
}

FlagParser PositiveDuration(std::chrono::milliseconds* out) {
  return [out](const std::string& text) {
    FP_RETURN_IF_ERROR(Duration(out)(text));
    return out->count() > 0 ? absl::OkStatus() : absl::InvalidArgumentError("it must be above 0");
  };
}

FlagParser SessionName(std::string* out) {
  return [out](const std::string& text) { return CheckSessionName(*out = text); };
}

absl::StatusOr<std::vector<Address>> HostsOf(const CaptureFlags& flags) {
  std::vector<Address> hosts;
  for (const std::string& list : flags.hosts) {
    FP_ASSIGN_OR_RETURN(const auto listed, ParseAddressList(list, flags.port));
    hosts.insert(hosts.end(), listed.begin(), listed.end());
  }
  if (!flags.hosts_file.empty()) {
    FP_ASSIGN_OR_RETURN(const auto listed, ReadHostsFile(flags.hosts_file, flags.port));
    hosts.insert(hosts.end(), listed.begin(), listed.end());
  }
  if (hosts.empty()) {
    return absl::InvalidArgumentError("no host to capture: give -n HOST or --hosts-file FILE");
  }
  return hosts;
}

absl::StatusOr<CapturePlan> PlanOf(const CaptureFlags& flags) {
  CapturePlan plan = flags.plan;
  FP_ASSIGN_OR_RETURN(plan.log_directory, Location::Parse(flags.log_directory));
  FP_ASSIGN_OR_RETURN(plan.hosts, HostsOf(flags));
  const char* temporary = std::getenv("TMPDIR");
  FP_ASSIGN_OR_RETURN(
      plan.rescue_directory,
      Location::Parse(temporary != nullptr && *temporary != 0 ? temporary : "/tmp"));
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
              {"-l,--log-directory", "DIR", "Where the session is stored", &flags->log_directory,
               true},
              {"-n,--hosts", "HOST[:PORT]...", "The hosts, with spaces or commas between",
               &flags->hosts},
              {"--hosts-file", "FILE", "A file with a host on each line; - is standard input",
               &flags->hosts_file},
              {"-p,--port", "PORT", "The port of hosts that name none (default 9012)",
               IntegerIn(1, 65535, &flags->port)},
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
