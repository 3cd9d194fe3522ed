#include <algorithm>
#include <memory>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/instance_console.h"
#include "cli/instance_output.h"
#include "deploy/platforms/make_provider.h"

namespace fleetprof::cli {
namespace {

using deploy::Instance;
using deploy::Platform;

struct ListFlags {
  std::vector<std::string> zones;
  std::vector<std::string> log_directories;
  std::vector<std::string> names;
  std::vector<std::string> filters;
  InstanceFlags common;
};

absl::StatusOr<deploy::ListRequest> RequestOf(const ListFlags& options) {
  FP_ASSIGN_OR_RETURN(const InstanceChoice choice,
                      InstanceChoice::Of(options.names, options.log_directories));
  deploy::ListRequest request{.filters = options.filters, .wanted = choice};
  for (const std::string& list : options.zones) {
    for (const std::string_view zone : Split(list, ",")) request.zones.emplace_back(zone);
  }
  return request;
}

absl::StatusOr<Exit> RunList(const ListFlags& options, InstanceConsole& console) {
  FP_ASSIGN_OR_RETURN(deploy::ListRequest request, RequestOf(options));
  const bool everywhere = request.zones.empty() && !options.common.gke;
  const bool names_local = !options.common.gke && std::erase(request.zones, deploy::kLocalZone) > 0;
  const bool only_local = names_local && request.zones.empty();
  FP_ASSIGN_OR_RETURN(const Platform platform, console.PlatformFor(only_local ? "" : "any"));
  if (platform != Platform::kCompute && !request.filters.empty()) {
    console.Note("--filter has no effect here: it is for Compute Engine's VMs.");
    request.filters.clear();
  }

  // Flags that only gcloud understands ask for its instances alone.
  const bool for_gcloud = !request.filters.empty() || !options.common.extras.empty() ||
                          !console.context().tools.project.empty();
  const bool with_local = !only_local && (names_local || (everywhere && !for_gcloud));
  std::vector<Instance> instances;
  if (with_local) {
    deploy::ProviderContext context = console.context();
    context.extras.clear();
    FP_ASSIGN_OR_RETURN(instances, FindInstances(*deploy::MakeProvider(Platform::kLocal, context),
                                                 {.wanted = request.wanted}));
  }

  const absl::StatusOr<std::vector<Instance>> others =
      FindInstances(*deploy::MakeProvider(platform, console.context()), request);
  const bool lacks_gcloud = everywhere && with_local && absl::IsUnimplemented(others.status());
  if (others.ok()) {
    std::ranges::copy(*others, std::back_inserter(instances));
  } else if (lacks_gcloud) {
    console.Note("gcloud is not installed, so only this machine's instances are shown.");
  } else if (instances.empty() || absl::IsCancelled(others.status())) {
    return others.status();
  }
  console.Result(InstancesJson(instances), InstanceTable(instances));
  return others.ok() || lacks_gcloud ? Exit::kDone : Fail(others.status(), Exit::kPartial);
}

}  // namespace

Command ListCommand() {
  const auto options = std::make_shared<ListFlags>();
  return options->common.Complete(
      {.name = "list",
       .summary = "List the viewers that `create` made, and xprofiler's",
       .example = "fleetprof list -z us-central1-a -l gs://bucket/logs",
       .flags = {{"-z,--zones", "ZONE...", "Only in these (default all, and this machine: local)",
                  &options->zones},
                 {"-l,--log-directory", "DIR...", "Those for any of these directories",
                  &options->log_directories},
                 {"-n,--vm-name", "NAME...", "Those with any of these names", &options->names},
                 {"-f,--filter", "TERM...", "gcloud filter terms, which a VM must all match",
                  &options->filters},
                 options->common.TimeLimit()},
       .run =
           [options] {
             InstanceConsole console(options->common, InstanceConsole::Verb::kList);
             return console.Finish(RunList(*options, console));
           }},
      {"--zones", "--log-directory", "--vm-name", "--filter", "--gke"});
}

}  // namespace fleetprof::cli
