#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/instance_console.h"
#include "cli/instance_output.h"
#include "deploy/local/tunnels.h"
#include "deploy/platforms/make_provider.h"

namespace fleetprof::cli {
namespace {

using deploy::Instance;
using deploy::Platform;

struct DeleteFlags {
  std::string zone;
  std::vector<std::string> log_directories;
  std::vector<std::string> names;
  bool quiet = false;
  InstanceFlags common;
};

// The names and directories that none of `found` has.
std::vector<std::string> Unmatched(const InstanceChoice& choice,
                                   const std::vector<Instance>& found) {
  std::vector<std::string> unmatched;
  for (const std::string& name : choice.names) {
    if (std::ranges::count(found, name, &Instance::name) == 0) unmatched.push_back(name);
  }
  for (const std::string& directory : choice.log_directories) {
    if (std::ranges::count(found, directory, &Instance::log_directory) > 0) continue;
    unmatched.push_back(directory);
  }
  return unmatched;
}

absl::StatusOr<std::vector<Instance>> Confirmed(const std::vector<Instance>& found,
                                                const DeleteFlags& options,
                                                InstanceConsole& console) {
  if (options.quiet) return found;
  console.Say(fmt::format("Found {} to delete:\n{}", CountOf(found.size(), "instance"),
                          InstanceTable(found)));
  if (options.common.dry_run) return found;
  std::vector<Instance> confirmed;
  for (const Instance& each : found) {
    FP_ASSIGN_OR_RETURN(const bool agreed,
                        console.Ask(fmt::format("Delete {}?", each.name),
                                    "Nothing was deleted. Give -q to delete without questions"));
    if (agreed) confirmed.push_back(each);
    if (!agreed) console.Note(fmt::format("Kept {}.", each.name));
  }
  return confirmed;
}

absl::StatusOr<Exit> RunDelete(const DeleteFlags& options, InstanceConsole& console) {
  if (options.names.empty() && options.log_directories.empty()) {
    return absl::InvalidArgumentError("say what to delete, with -l DIR or -n NAME");
  }
  FP_ASSIGN_OR_RETURN(const InstanceChoice choice,
                      InstanceChoice::Of(options.names, options.log_directories));
  FP_ASSIGN_OR_RETURN(const Platform platform, console.PlatformFor(options.zone));
  const auto provider = deploy::MakeProvider(platform, console.context());
  FP_ASSIGN_OR_RETURN(const std::vector<Instance> found,
                      FindInstances(*provider, RequestFor(choice, options.zone)));
  const std::vector<std::string> unmatched = Unmatched(choice, found);
  if (found.empty()) return NoInstance(unmatched, platform, options.zone);

  FP_ASSIGN_OR_RETURN(std::vector<Instance> chosen, Confirmed(found, options, console));
  if (!chosen.empty()) FP_RETURN_IF_ERROR(provider->Delete(chosen));
  const deploy::Tunnels tunnels(console.context(), console.ScopeFlags());
  std::string text;
  for (Instance& each : chosen) {
    const auto closed = tunnels.Close(platform, RequestFor({.names = {each.name}}, each.zone), {});
    if (!closed.ok()) console.Note(MessageOf(closed.status()));
    if (options.common.dry_run) continue;
    each.status = "deleted";
    text += fmt::format("Deleted {}.\n", each.name);
  }
  console.Result(InstancesJson(chosen), text);
  if (unmatched.empty()) return Exit::kDone;
  return Fail(NoInstance(unmatched, platform, options.zone), Exit::kPartial);
}

}  // namespace

Command DeleteCommand() {
  const auto options = std::make_shared<DeleteFlags>();
  return options->common.Complete(
      {.name = "delete",
       .summary = "Remove viewers; never their profiles",
       .example = "fleetprof delete -z us-central1-a -l gs://bucket/logs",
       .flags = {{"-z,--zone", "ZONE", "Where they are. Without one, on this machine",
                  &options->zone},
                 {"-l,--log-directory", "DIR...", "Those for any of these directories",
                  &options->log_directories},
                 {"-n,--vm-name", "NAME...", "Those with any of these names", &options->names},
                 {"-q,--quiet", "", "Neither show them first nor ask", &options->quiet},
                 options->common.TimeLimit()},
       .run =
           [options] {
             InstanceConsole console(options->common, InstanceConsole::Verb::kDelete);
             return console.Finish(RunDelete(*options, console));
           }},
      {"--zone", "--log-directory", "--vm-name", "--quiet", "--gke"});
}

}  // namespace fleetprof::cli
