#include "cli/instance_console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <tuple>

#include "base/standard_error.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/flag_values.h"

namespace fleetprof::cli {

using deploy::Instance;
using deploy::Platform;

Command InstanceFlags::Complete(Command command, std::vector<std::string> xprofiler_flags) {
  command.flags.insert(command.flags.end(),
                       {{"--gke", "", "In a Kubernetes cluster, through kubectl", &gke},
                        tools.Project(),
                        tools.TunnelThroughIap(),
                        tools.InternalIp(),
                        tools.Context(),
                        tools.Namespace(),
                        {"--json", "", "Print JSON", &json},
                        {"--dry-run", "", "Change nothing, and print what would be done", &dry_run},
                        tools.Verbose()});
  command.example += "\n\nWith a zone, other flags are passed on to gcloud.";
  xprofiler_flags.emplace_back("--verbose");
  command.xprofiler = {.flags = std::move(xprofiler_flags), .extras = &extras};
  return command;
}

Flag InstanceFlags::TimeLimit() {
  return {"--timeout", "TIME", "Give up after this long", PositiveDuration(&time_limit)};
}

absl::StatusOr<InstanceChoice> InstanceChoice::Of(
    std::vector<std::string> names, const std::vector<std::string>& typed_directories) {
  InstanceChoice choice{.names = std::move(names)};
  for (const std::string& typed : typed_directories) {
    FP_ASSIGN_OR_RETURN(const Location directory, Location::Parse(typed));
    choice.log_directories.push_back(directory.text());
  }
  return choice;
}

bool InstanceChoice::operator()(const Instance& instance) const {
  return (names.empty() && log_directories.empty()) ||
         std::ranges::count(names, instance.name) > 0 ||
         std::ranges::count(log_directories, instance.log_directory) > 0;
}

InstanceConsole::InstanceConsole(const InstanceFlags& flags, Verb verb)
    : flags_(flags),
      interrupts_(std::in_place, 1),
      context_{.tools = flags.tools.Options(progress_),
               .command = verb,
               .extras = flags.extras,
               .progress = &progress_,
               .dry_run = flags.dry_run,
               .show_plan = [this](const std::string& text) { Say(text); }} {
  context_.tools.cancelled = [this] { return interrupts_->count() > 0 || IsOutOfTime(); };
}

bool InstanceConsole::IsOutOfTime() const {
  return flags_.time_limit.count() > 0 &&
         std::chrono::steady_clock::now() - start_ > flags_.time_limit;
}

absl::StatusOr<Platform> InstanceConsole::PlatformFor(const std::string& zone) {
  const ToolOptions& tools = context_.tools;
  if (!flags_.gke) FP_RETURN_IF_ERROR(flags_.tools.RefuseKubectlFlags("so add --gke"));
  if (!flags_.gke && (zone.empty() || zone == deploy::kLocalZone)) {
    FP_RETURN_IF_ERROR(flags_.tools.RefuseGcloudFlags("so give the VM's zone with -z"));
    return Platform::kLocal;
  }
  if (tools.tunnel_through_iap && tools.internal_ip) {
    return absl::InvalidArgumentError("give --tunnel-through-iap or --internal-ip, not both");
  }
  // `create` repeats these in the `connect` command that it prints.
  const bool uses_ssh =
      !flags_.gke && (context_.command == Verb::kConnect || context_.command == Verb::kCreate);
  if (!uses_ssh && (tools.tunnel_through_iap || tools.internal_ip || tools.use_ssh_proxy)) {
    Note("This command uses no SSH, so the flags for its route have no effect.");
  }
  if (flags_.gke && context_.command != Verb::kCreate && !tools.project.empty()) {
    Note("--project has no effect here: kubectl's context chooses the cluster.");
  }
  return flags_.gke ? Platform::kKubernetes : Platform::kCompute;
}

std::string InstanceConsole::ScopeFlags() const {
  const auto flag = [](std::string_view name, const std::string& value) {
    return value.empty() ? "" : fmt::format(" {} {}", name, ShellQuote(value));
  };
  const ToolOptions& tools = context_.tools;
  if (!flags_.gke) return flag("--project", tools.project);
  return flag("--context", tools.context) + flag("--namespace", tools.kube_namespace);
}

void InstanceConsole::Say(const std::string& lines) {
  progress_.Clear();
  std::FILE* stream = flags_.json ? stderr : stdout;
  for (const std::string_view line : Split(lines, "\n")) {
    fmt::print(stream, "{}\n", ToPrintable(line));
  }
  std::fflush(stream);
}

void InstanceConsole::Result(const std::string& json, const std::string& text) {
  if (!flags_.json) return Say(text);
  progress_.Clear();
  fmt::print("{}\n", json);
}

absl::StatusOr<bool> InstanceConsole::Ask(const std::string& question, const std::string& remedy) {
  if (context_.interrupted()) return absl::CancelledError("interrupted");
  progress_.Clear();
  interrupts_.reset();  // Nothing is under way, so Ctrl-C may end the process.
  PrintToStderr("{} (y/n) ", ToPrintable(question));
  std::string answer;
  const bool answered = static_cast<bool>(std::getline(std::cin, answer));
  interrupts_.emplace(1);
  start_ = std::chrono::steady_clock::now();
  if (!answered || isatty(STDIN_FILENO) == 0) PrintToStderr("\n");
  if (!answered) return absl::FailedPreconditionError("there was no answer. " + remedy);
  answer = ToLower(Trim(answer));
  if (answer == "yes") Note("Only y agrees.");
  return answer == "y";
}

Exit InstanceConsole::Finish(const absl::StatusOr<Exit>& outcome) {
  progress_.Clear();
  if (outcome.ok()) return *outcome;
  if (absl::IsCancelled(outcome.status()) && IsOutOfTime()) {
    const std::string limit = FormatMilliseconds(static_cast<double>(flags_.time_limit.count()));
    return Fail(WithContext(fmt::format("no answer within {} (--timeout allows more)", limit),
                            outcome.status()));
  }
  return Fail(outcome.status(),
              absl::IsInvalidArgument(outcome.status()) ? Exit::kUsage : Exit::kFailed);
}

absl::StatusOr<std::vector<Instance>> FindInstances(deploy::Provider& provider,
                                                    const deploy::ListRequest& request) {
  FP_ASSIGN_OR_RETURN(std::vector<Instance> found, provider.List(request));
  std::erase_if(found, [&](const Instance& each) { return !request.Takes(each); });
  std::ranges::sort(found, {}, [](const Instance& each) { return std::tie(each.zone, each.name); });
  return found;
}

deploy::ListRequest RequestFor(const InstanceChoice& choice, const std::string& zone) {
  deploy::ListRequest request{.wanted = choice};
  if (!zone.empty()) request.zones = {zone};
  return request;
}

std::string PlaceName(Platform platform, const std::string& zone) {
  if (platform == Platform::kLocal) return "on this machine";
  if (platform == Platform::kCompute) return "in " + zone;
  return zone.empty() ? "in the cluster" : "in the cluster for " + zone;
}

absl::Status NoInstance(const std::vector<std::string>& sought, Platform platform,
                        const std::string& zone) {
  return absl::NotFoundError(
      fmt::format("no instance {} matches {}. `fleetprof list{}` shows what there is{}",
                  PlaceName(platform, zone), fmt::join(sought, " or "),
                  platform == Platform::kKubernetes ? " --gke" : "",
                  platform == Platform::kLocal ? "; a VM needs -z ZONE" : ""));
}

}  // namespace fleetprof::cli
