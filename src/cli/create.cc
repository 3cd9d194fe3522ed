#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/instance_console.h"
#include "cli/instance_output.h"
#include "deploy/platforms/make_provider.h"

namespace fleetprof::cli {
namespace {

using deploy::Instance;
using deploy::Platform;

struct CreateFlags {
  std::string log_directory;
  deploy::CreateRequest request{.timeout = std::chrono::minutes(5)};
  bool skip_if_exists = false;
  InstanceFlags common;
};

absl::StatusOr<deploy::CreateRequest> RequestOf(const CreateFlags& options, Platform platform,
                                                InstanceConsole& console) {
  deploy::CreateRequest request = options.request;
  FP_ASSIGN_OR_RETURN(request.log_directory, Location::Parse(options.log_directory));
  if (platform == Platform::kLocal && !(request.machine_type.empty() && request.image.empty())) {
    return absl::InvalidArgumentError(
        "--machine-type and --image are for a viewer in the cloud, so give -z ZONE or --gke");
  }
  if (platform == Platform::kKubernetes && !request.machine_type.empty()) {
    console.Note("--machine-type has no effect with --gke: the cluster's nodes are used.");
    request.machine_type.clear();
  }
  return request;
}

// Those that run come first.
absl::StatusOr<std::vector<Instance>> Existing(deploy::Provider& provider, Platform platform,
                                               const deploy::CreateRequest& request) {
  const InstanceChoice same{.log_directories = {request.log_directory.text()}};
  const std::string zone = platform == Platform::kCompute ? request.zone : "";
  FP_ASSIGN_OR_RETURN(std::vector<Instance> found, FindInstances(provider, RequestFor(same, zone)));
  const auto others =
      std::ranges::stable_partition(found, [](const Instance& each) { return each.running(); });
  // Of a local viewer that has ended there is only a record, which costs nothing.
  if (platform == Platform::kLocal) found.erase(others.begin(), others.end());
  return found;
}

std::string Announcement(const Instance& made, const InstanceConsole& console) {
  std::string place = made.platform == Platform::kKubernetes ? " --gke" : "";
  if (made.platform == Platform::kCompute) place = " -z " + ShellQuote(made.zone);
  place += console.ScopeFlags() + " -n " + ShellQuote(made.name);

  std::string text =
      fmt::format("The viewer {} for {} is running {}.\n", made.name,
                  ToPrintable(made.log_directory), PlaceName(made.platform, made.zone));
  if (!made.url.empty()) text += made.url + "\n";
  if (made.platform != Platform::kLocal) {
    const ToolOptions& tools = console.context().tools;
    const bool by_ssh = made.platform == Platform::kCompute;
    text += fmt::format("To reach it through a tunnel: fleetprof connect{}{}{}\n", place,
                        by_ssh && tools.tunnel_through_iap ? " --tunnel-through-iap" : "",
                        by_ssh && tools.internal_ip ? " --internal-ip" : "");
  }
  return text + fmt::format("To remove it: fleetprof delete{}\n", place);
}

absl::StatusOr<Exit> RunCreate(const CreateFlags& options, InstanceConsole& console) {
  FP_ASSIGN_OR_RETURN(const Platform platform, console.PlatformFor(options.request.zone));
  FP_ASSIGN_OR_RETURN(const deploy::CreateRequest request, RequestOf(options, platform, console));
  const auto provider = deploy::MakeProvider(platform, console.context());
  FP_RETURN_IF_ERROR(provider->Check(request));

  FP_ASSIGN_OR_RETURN(const std::vector<Instance> existing, Existing(*provider, platform, request));
  if (!existing.empty()) {
    console.Note(fmt::format("{} already has {}:", request.log_directory.text(),
                             CountOf(existing.size(), "instance")));
    console.Say(InstanceTable(existing));
    bool another = !options.skip_if_exists;
    if (another && !options.common.dry_run) {
      FP_ASSIGN_OR_RETURN(another,
                          console.Ask("Create another?",
                                      "Answer y for another, or give --skip-creation-if-exists"));
    }
    if (!another) {
      console.Note("Nothing was created.");
      console.Result(InstanceJson(existing.front()), "");
      return Exit::kDone;
    }
  }

  FP_ASSIGN_OR_RETURN(Instance made, provider->Create(request));
  if (options.common.dry_run) made.status = "planned";
  console.Result(InstanceJson(made), options.common.dry_run ? "" : Announcement(made, console));
  return Exit::kDone;
}

}  // namespace

Command CreateCommand() {
  const auto options = std::make_shared<CreateFlags>();
  deploy::CreateRequest& request = options->request;
  return options->common.Complete(
      {.name = "create",
       .summary = "Start a viewer that stays up: here, on a VM, or in a cluster",
       .example = "fleetprof create -l gs://bucket/logs -z us-central1-a",
       .flags = {{"-l,--log-directory", "DIR", "What it shows; in the cloud, gs://BUCKET[/PATH]",
                  &options->log_directory, true},
                 {"-z,--zone", "ZONE", "The VM's zone. Without one, it runs on this machine",
                  &request.zone},
                 {"-n,--vm-name", "NAME", "Its name (default xprof-<uuid>)", &request.name},
                 {"-m,--machine-type", "TYPE", "The VM's type (default c4-highmem-8)",
                  &request.machine_type},
                 {"--image", "IMAGE", "The VM's image, or with --gke one that has fleetprof",
                  &request.image},
                 {"--timeout", "TIME", "How long it may take to become healthy (default 5m)",
                  PositiveDuration(&request.timeout)},
                 {"--auto-delete-on-failure-off", "", "Keep an instance that fails to start",
                  &request.keep_on_failure},
                 {"--skip-creation-if-exists", "", "Stop if the directory already has an instance",
                  &options->skip_if_exists}},
       .run =
           [options] {
             InstanceConsole console(options->common, InstanceConsole::Verb::kCreate);
             return console.Finish(RunCreate(*options, console));
           }},
      {"--log-directory", "--zone", "--vm-name", "--machine-type", "--auto-delete-on-failure-off",
       "--skip-creation-if-exists", "--gke"});
}

}  // namespace fleetprof::cli
