#include "capture/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>

#include "base/text.h"
#include "cli/capture_in_cluster.h"
#include "cli/capture_output.h"
#include "cli/capture_request.h"
#include "cli/commands.h"

namespace fleetprof::cli {
namespace {

absl::StatusOr<deploy::kubernetes::JobPlan> JobFor(const CaptureFlags& flags,
                                                   const CapturePlan& plan,
                                                   const routes::HostChoice& choice) {
  FP_RETURN_IF_ERROR(flags.route.CheckForJob());
  return PlanInCluster("capture", flags, plan, choice, {});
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
  const absl::StatusOr<CapturePlan> plan = flags.Plan();
  if (!plan.ok()) return Fail(plan.status(), Exit::kUsage);
  const absl::StatusOr<Exit> exit = CaptureOnTerminal(flags, *plan);
  return exit.ok() ? *exit : Fail(exit.status());
}

}  // namespace

Command CaptureCommand() {
  const auto flags = std::make_shared<CaptureFlags>();
  return {
      .name = "capture",
      .summary = "Capture a profile from all hosts of a running job at once",
      .example = "fleetprof capture -l logs -n worker0 worker1:9013 -d 2s",
      .flags = flags->Flags(),
      .xprofiler = XprofilerForms{.flags = {"--log-directory", "--zone", "--hosts", "--framework",
                                            "--orchestrator", "--port", "--duration",
                                            "--use-ssh-proxy", "--non-tpu-vm", "--verbose"},
                                  .extras = &flags->extras,
                                  .lists_add_up = true},
      .run = [flags] { return RunCapture(*flags); },
  };
}

}  // namespace fleetprof::cli
