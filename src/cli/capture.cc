#include "capture/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <iterator>
#include <memory>

#include "base/text.h"
#include "capture/advanced_option.h"
#include "capture/rescue.h"
#include "cli/capture_flags.h"
#include "cli/capture_in_cluster.h"
#include "cli/capture_output.h"
#include "cli/capture_route_flags.h"
#include "cli/commands.h"
#include "cli/flag_values.h"

namespace fleetprof::cli {
namespace {

struct CaptureFlags {
  CapturePlan plan;
  std::string log_directory;
  HostFlags hosts;
  RouteFlags route;
  std::string framework;
  std::vector<std::string> options;
  std::vector<std::string> extras;
  bool json = false;
};

absl::StatusOr<CapturePlan> PlanOf(const CaptureFlags& flags) {
  CapturePlan plan = flags.plan;
  FP_ASSIGN_OR_RETURN(plan.log_directory, Location::Parse(flags.log_directory));
  FP_ASSIGN_OR_RETURN(plan.hosts, flags.hosts.Addresses());
  RemoveDuplicates(plan.hosts);
  FP_RETURN_IF_ERROR(flags.route.Check(plan.hosts));
  // Scripts written for xprofiler always name a zone, and it let them pass anything.
  if (!flags.extras.empty() && !flags.route.ByName()) {
    return absl::InvalidArgumentError(fmt::format(
        "{} is not a flag of capture. Run 'fleetprof capture --help' for usage.", flags.extras[0]));
  }
  if (flags.route.ByName()) plan.log_directory = plan.log_directory.Child("tensorboard");
  if (!flags.route.host_directory().empty()) plan.host_directory = flags.route.host_directory();
  plan.rescue_directory = DefaultRescueDirectory();
  for (const std::string& text : flags.options) {
    const auto option = ParseAdvancedOption(text);
    if (!option.ok()) return WithContext("--option", option.status());
    plan.profile.advanced_configuration[option->first] = option->second;
  }
  return plan;
}

absl::StatusOr<deploy::kubernetes::JobPlan> JobFor(const CaptureFlags& flags,
                                                   const CapturePlan& plan,
                                                   const routes::HostChoice& choice) {
  FP_RETURN_IF_ERROR(flags.route.CheckForJob());
  Words passed;
  for (const std::string& option : flags.options) passed.push_back("--option=" + option);
  if (!flags.framework.empty()) passed.push_back("--framework=" + flags.framework);
  if (flags.json) passed.emplace_back("--json");
  return PlanCaptureJob(flags.route.job(), plan.log_directory.Parent(), plan, choice, passed);
}

absl::Status TooManyPods(size_t count, const absl::Status& no_job) {
  return absl::FailedPreconditionError(fmt::format(
      "{} cannot be dialled from here, and each would take a kubectl process of its own. Take "
      "fewer with --sample {}, or add --route tunnel. A Job in the cluster would do it, but {}",
      CountOf(count, "pod"), routes::kMostTunnels, MessageOf(no_job)));
}

absl::StatusOr<Exit> CaptureHere(const CaptureFlags& flags, CapturePlan plan,
                                 TerminalObserver& observer) {
  const absl::StatusOr<CaptureOutcome> captured = Capture(std::move(plan), observer);
  if (absl::IsAlreadyExists(captured.status()))
    return WithContext("--session-id", captured.status());
  FP_RETURN_IF_ERROR(captured.status());
  const CaptureOutcome& outcome = *captured;
  observer.progress().Clear();
  fmt::print("{}", flags.json ? CaptureAsJson(outcome) : CaptureAsText(outcome));
  if (!flags.json && flags.route.ByName()) fmt::print("{}", SavedLine(outcome));
  const auto is_whole = [](const HostOutcome& host) { return host.Problem().ok(); };
  if (std::ranges::all_of(outcome.hosts, is_whole)) return Exit::kDone;
  return outcome.StoredCount() == 0 ? Exit::kFailed : Exit::kPartial;
}

absl::StatusOr<Exit> CaptureByName(const CaptureFlags& flags, CapturePlan plan,
                                   TerminalObserver& observer) {
  for (const std::string& extra : flags.extras) {
    observer.OnNotice(fmt::format("{} is not a flag of capture, and has no effect.", extra));
  }
  routes::RouteRequest request = flags.route.Request(plan, flags.hosts.port(), observer.progress());
  const auto job = JobFor(flags, plan, request.choice);
  if (flags.route.in_cluster() && !job.ok()) return Fail(job.status(), Exit::kUsage);
  // Once the window is open the first Ctrl-C only ends it, and traces are still fetched.
  std::atomic<int> tolerated = 0;
  request.tools.cancelled = [&] { return observer.Interrupts() > tolerated; };
  FP_ASSIGN_OR_RETURN(
      const std::unique_ptr<routes::JobRoutes> found,
      routes::JobRoutes::Find(request, std::bind_front(&TerminalObserver::OnNotice, &observer)));
  const bool too_many = request.kind == routes::HostKind::kPod &&
                        request.way == routes::Way::kAuto &&
                        found->undialled() > routes::kMostTunnels;
  if (too_many) {
    if (!job.ok()) return TooManyPods(found->undialled(), job.status());
    observer.OnNotice(CountOf(found->undialled(), "pod") +
                      " cannot be dialled from here, so a Job in the cluster captures them.");
  }
  if (too_many || flags.route.in_cluster()) {
    return RunCaptureJob(*job, flags.route.job(), found->hosts(), request.tools, observer);
  }
  const absl::Status unused = flags.route.job().Refuse("and this capture needs none.");
  if (!unused.ok()) observer.OnNotice(MessageOf(unused));
  FP_RETURN_IF_ERROR(found->OpenTunnels());
  tolerated = 1;
  found->ApplyTo(plan);
  return CaptureHere(flags, std::move(plan), observer);
}

absl::StatusOr<Exit> CaptureOnTerminal(const CaptureFlags& flags, CapturePlan plan) {
  TerminalObserver observer(flags.framework);
  if (flags.route.ByName()) return CaptureByName(flags, std::move(plan), observer);
  const size_t all = plan.hosts.size();
  routes::KeepSample(plan.hosts, flags.route.sample());
  if (plan.hosts.size() < all) observer.OnNotice(routes::SampleNotice(plan.hosts.size(), all));
  return CaptureHere(flags, std::move(plan), observer);
}

Exit RunCapture(const CaptureFlags& flags) {
  const absl::StatusOr<CapturePlan> plan = PlanOf(flags);
  if (!plan.ok()) return Fail(plan.status(), Exit::kUsage);
  const absl::StatusOr<Exit> exit = CaptureOnTerminal(flags, *plan);
  return exit.ok() ? *exit : Fail(exit.status());
}

}  // namespace

Command CaptureCommand() {
  const auto flags = std::make_shared<CaptureFlags>();
  CapturePlan& plan = flags->plan;
  Command command = {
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
              {"-f,--framework", "jax|pytorch|tensorflow", "All are captured alike",
               OneOf({"jax", "pytorch", "tensorflow"}, &flags->framework)},
              {"--json", "", "Print the result as JSON", &flags->json},
          },
      .xprofiler = XprofilerForms{.flags = {"--log-directory", "--zone", "--hosts", "--framework",
                                            "--orchestrator", "--port", "--duration",
                                            "--use-ssh-proxy", "--non-tpu-vm", "--verbose"},
                                  .extras = &flags->extras,
                                  .lists_add_up = true},
      .run = [flags] { return RunCapture(*flags); },
  };
  std::ranges::move(flags->route.Flags(), std::back_inserter(command.flags));
  return command;
}

}  // namespace fleetprof::cli
