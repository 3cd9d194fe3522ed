// What the status of one of fleetprof's pods says.
#pragma once

#include <optional>
#include <string>

#include "base/status.h"
#include "store/json_node.h"

namespace fleetprof::deploy::kubernetes {

inline constexpr const char* kFetchContainer = "fetch";
inline constexpr const char* kRegisterContainer = "register";
inline constexpr const char* kMainContainer = "fleetprof";

struct PodState {
  std::string name;
  bool ready = false;
  bool started = false;  // The main container has a log.
  bool over = false;     // Nothing more will run in it.
  std::string stage;     // Such as "waiting for a node".
  // What holds it up and what would help. It may pass, as when the cluster adds a node.
  std::string obstacle;
  // What no waiting will mend: an image that cannot be pulled, or an init container that failed.
  absl::Status fault;
  // How the main container last ended, and that in words.
  std::optional<int> exit_status;
  std::string ending;
  std::string url;  // The shareable one, in the proxy's pod.
};

PodState ReadPodState(const JsonNode& pod);

// The entry of an object's `status.conditions` that has this type. It may be absent.
JsonNode ConditionOf(const JsonNode& object, std::string_view type);

// Judges what a controller said of a pod that it could not make. OK if that will pass by itself.
absl::Status RefusalOfPod(const std::string& message);

}  // namespace fleetprof::deploy::kubernetes
