#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/instance_console.h"
#include "cli/instance_output.h"
#include "deploy/local/tunnels.h"
#include "deploy/platforms/make_provider.h"

namespace fleetprof::cli {
namespace {

using deploy::Instance;
using deploy::Platform;

constexpr uint16_t kUsualTunnelPort = 6006;

struct ConnectFlags {
  std::string log_directory;
  std::string name;
  std::string zone;
  bool show_shareable_url = false;
  int port = 0;  // These two are 0 unless given.
  int host_port = 0;
  std::chrono::milliseconds timeout = std::chrono::minutes(3);
  bool disconnect = false;
  InstanceFlags common;
};

FlagParser ModeParser(bool* is_proxy) {
  return [is_proxy](const std::string& text) {
    *is_proxy = text == "proxy";
    if (*is_proxy || text == "ssh") return absl::OkStatus();
    return absl::InvalidArgumentError(fmt::format("'{}' is neither ssh nor proxy", text));
  };
}

std::optional<uint16_t> IfGiven(int port) {
  return port == 0 ? std::nullopt : std::optional<uint16_t>(port);
}

absl::StatusOr<deploy::ListRequest> RequestOf(const ConnectFlags& options) {
  if (options.name.empty() && options.log_directory.empty()) {
    return absl::InvalidArgumentError("say which viewer, with -l DIR or -n NAME");
  }
  InstanceChoice by_directory;
  if (!options.log_directory.empty()) {
    FP_ASSIGN_OR_RETURN(by_directory, InstanceChoice::Of({}, {options.log_directory}));
  }
  deploy::ListRequest request = RequestFor({}, options.zone);
  request.wanted = [by_directory, name = options.name](const Instance& each) {
    return by_directory(each) && (name.empty() || each.name == name);
  };
  return request;
}

absl::StatusOr<Instance> Choose(deploy::Provider& provider, Platform platform,
                                const deploy::ListRequest& request, const ConnectFlags& options,
                                InstanceConsole& console) {
  FP_ASSIGN_OR_RETURN(const std::vector<Instance> found, FindInstances(provider, request));
  if (found.empty()) {
    const std::string both = options.name + " " + options.log_directory;
    return NoInstance({std::string(Trim(both))}, platform, options.zone);
  }
  const auto running = std::ranges::find_if(found, &Instance::running);
  const Instance& chosen = running == found.end() ? found.front() : *running;
  if (found.size() > 1) {
    console.Note(fmt::format("{} match. Taking {}; -n NAME takes another.",
                             CountOf(found.size(), "instance"), chosen.name));
  }
  return chosen;
}

absl::StatusOr<Exit> Disconnect(const deploy::Tunnels& tunnels, Platform platform,
                                const deploy::ListRequest& request, const ConnectFlags& options,
                                InstanceConsole& console) {
  FP_ASSIGN_OR_RETURN(const std::vector<Instance> closed,
                      tunnels.Close(platform, request, IfGiven(options.port)));
  if (closed.empty()) console.Note("No such tunnel is open.");
  std::string text;
  for (const Instance& each : closed) {
    text += fmt::format("Closed the tunnel to {} at {}.\n", each.name, each.url);
  }
  console.Result(InstancesJson(closed), options.common.dry_run ? "" : text);
  return Exit::kDone;
}

absl::StatusOr<Exit> RunConnect(const ConnectFlags& options, InstanceConsole& console) {
  FP_ASSIGN_OR_RETURN(const deploy::ListRequest request, RequestOf(options));
  FP_ASSIGN_OR_RETURN(const Platform platform, console.PlatformFor(options.zone));
  const bool is_local = platform == Platform::kLocal;
  if (is_local && (options.port != 0 || options.host_port != 0 || options.disconnect)) {
    return absl::InvalidArgumentError(
        "a viewer on this machine needs no tunnel. For one in the cloud, give -z ZONE or --gke");
  }
  const deploy::Tunnels tunnels(console.context(), console.ScopeFlags());
  if (options.disconnect) return Disconnect(tunnels, platform, request, options, console);

  const auto provider = deploy::MakeProvider(platform, console.context());
  FP_ASSIGN_OR_RETURN(Instance instance, Choose(*provider, platform, request, options, console));
  const uint16_t port = IfGiven(options.port).value_or(kUsualTunnelPort);
  FP_ASSIGN_OR_RETURN(const deploy::TunnelCommand command,
                      provider->Forward(instance, {port, IfGiven(options.host_port)}));
  if (!is_local) {
    FP_ASSIGN_OR_RETURN(std::string url, tunnels.Open(instance, port, command, options.timeout));
    if (!options.common.dry_run) {
      console.Note(fmt::format("Connected to {} on port {}. --disconnect closes the tunnel.",
                               instance.name, port));
      instance.status = "running";
    }
    if (!options.show_shareable_url || instance.url.empty()) instance.url = std::move(url);
  }
  console.Result(InstanceJson(instance), options.common.dry_run && !is_local ? "" : instance.url);
  return Exit::kDone;
}

}  // namespace

Command ConnectCommand() {
  const auto options = std::make_shared<ConnectFlags>();
  return options->common.Complete(
      {.name = "connect",
       .summary = "Open a tunnel to a viewer, and print its URL",
       .example = "fleetprof connect -z us-central1-a -l gs://bucket/logs",
       .flags = {{"-l,--log-directory", "DIR", "The viewer's directory", &options->log_directory},
                 {"-n,--vm-name", "NAME", "The viewer's name", &options->name},
                 {"-z,--zone", "ZONE", "Where it is. Without one, on this machine", &options->zone},
                 {"-m,--mode", "ssh|proxy",
                  "ssh (default) prints the tunnel's URL; proxy the shareable",
                  ModeParser(&options->show_shareable_url)},
                 {"-p,--port", "N", "The port on this machine (default 6006)",
                  IntegerIn(1, UINT16_MAX, &options->port)},
                 {"--host-port", "N", "The viewer's own port (default 6006 on a VM)",
                  IntegerIn(1, UINT16_MAX, &options->host_port)},
                 {"--timeout", "TIME", "How long the tunnel may take to open (default 3m)",
                  PositiveDuration(&options->timeout)},
                 {"-d,--disconnect", "", "Close the tunnel instead", &options->disconnect},
                 options->common.tools.UseSshProxy()},
       .run =
           [options] {
             InstanceConsole console(options->common, InstanceConsole::Verb::kConnect);
             return console.Finish(RunConnect(*options, console));
           }},
      {"--log-directory", "--zone", "--mode", "--port", "--host-port", "--disconnect",
       "--use-ssh-proxy"});
}

}  // namespace fleetprof::cli
