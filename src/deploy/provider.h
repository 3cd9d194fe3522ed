// Hosted viewers, and the places that they run in. A provider only acts: the commands choose among
// instances, ask the user, print results and keep tunnels, in the same way for all providers.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "base/status.h"
#include "base/subprocess.h"
#include "capture/cloud/tools.h"
#include "store/location.h"

namespace fleetprof::deploy {

enum class Platform { kLocal, kCompute, kKubernetes };

// The zone of instances on this machine.
inline constexpr std::string_view kLocalZone = "local";

// One hosted viewer. Text that is not known is empty.
struct Instance {
  Platform platform = Platform::kLocal;
  std::string name;
  std::string log_directory;  // With no slash at its end.
  std::string url;
  std::string zone;
  // "running" only if it can be expected to answer. Otherwise one word in lower case, such as
  // "starting", "stopped" or "failed".
  std::string status;
  bool made_by_xprofiler = false;

  bool running() const { return status == "running"; }
};

struct ListRequest {
  std::vector<std::string> zones;    // None stands for all.
  std::vector<std::string> filters;  // gcloud filter terms. Only Compute Engine is given any.
  // Judges by name and directory. The caller applies it too, so it serves only to save work.
  std::function<bool(const Instance&)> wanted = [](const Instance&) { return true; };

  // Whether it is wanted, and in one of the zones.
  bool Takes(const Instance& instance) const;
};

struct CreateRequest {
  Location log_directory;
  std::string zone;
  // These are empty unless the user gave them.
  std::string name;
  std::string machine_type;  // Only Compute Engine is given one.
  std::string image;
  bool keep_on_failure = false;
  // For the viewer to become healthy, once what it runs on exists.
  std::chrono::milliseconds timeout{};
};

struct ConnectRequest {
  uint16_t port = 0;                  // On this machine's loopback. It was free a moment ago.
  std::optional<uint16_t> host_port;  // The viewer's, if the user gave one.
};

// A program that forwards a port for as long as it runs.
struct TunnelCommand {
  Subprocess command;
  std::string remedy;  // What to try if it does not come up.
};

struct ProviderContext {
  ToolOptions tools;

  // Flags that fleetprof does not know, each as "--name" or "--name=value". They are meant for the
  // command that the user typed: `create` lists too, but its extras are not for that listing. A
  // provider that has no use for one says so on `progress`.
  enum class Command { kCreate, kList, kConnect, kDelete };
  Command command = Command::kList;
  std::vector<std::string> extras;

  Progress* progress = nullptr;
  // In a dry run a provider may look, but it changes nothing, and gives `show_plan` each command or
  // manifest that it would use.
  bool dry_run = false;
  std::function<void(const std::string& text)> show_plan;

  // True from the first Ctrl-C, SIGTERM or SIGHUP on. A second one ends the process.
  bool interrupted() const { return tools.cancelled && tools.cancelled(); }
};

// Errors name the cause and the next step. INVALID_ARGUMENT becomes a usage error.
class Provider {
 public:
  virtual ~Provider() = default;

  // Includes the instances that `xprofiler` made. A listing that is denied is an error, never an
  // empty one. UNIMPLEMENTED if the provider's tool is not installed.
  virtual absl::StatusOr<std::vector<Instance>> List(const ListRequest& request) = 0;

  // What can be found wrong before the user is asked anything. It comes before Create.
  virtual absl::Status Check(const CreateRequest& /*request*/) { return absl::OkStatus(); }

  // Returns once the viewer is healthy. If it fails or is interrupted (CANCELLED), it removes what
  // it made, unless the request keeps it. A dry run returns the instance that it would make.
  virtual absl::StatusOr<Instance> Create(const CreateRequest& request) = 0;

  // The command that leads from the request's port to a listed instance. The caller starts it,
  // checks that the viewer answers, and ends it on `connect --disconnect` or `delete`.
  virtual absl::StatusOr<TunnelCommand> Forward(const Instance& instance,
                                                const ConnectRequest& request) = 0;

  // Removes exactly these listed instances, and never profile data.
  virtual absl::Status Delete(std::span<const Instance> instances) = 0;
};

// `prefix` and a random UUID, as `xprofiler` names its instances.
std::string NewInstanceName(const std::string& prefix);

}  // namespace fleetprof::deploy
