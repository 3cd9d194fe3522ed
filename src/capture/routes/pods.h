// Finds a job's pods.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/cloud/tools.h"
#include "capture/routes/host.h"

namespace fleetprof::routes {

struct Pod {
  std::string name;
  std::string phase;  // "Running", "Pending" and so on.
  std::string ip;
};

struct PodPage {
  std::vector<Pod> pods;
  std::string next;  // The token of the next page, if there is one.
};

// Reads a pod, or a list of them, in the API's JSON.
absl::StatusOr<PodPage> ParsePods(std::string_view json);

// A way to ask the cluster about one namespace.
struct PodSource {
  // Leaves out the names that no pod has, and may add other pods.
  std::function<absl::StatusOr<std::vector<Pod>>(const std::vector<std::string>& names)> named;
  std::function<absl::StatusOr<std::vector<Pod>>(const std::string& selector)> matching;
  std::string place;  // Ends the sentence "no pod is in ...".
};

// `kubectl` must outlive it.
PodSource PodsThrough(const Kubectl& kubectl);

// A selector passes over pods that have finished, and is NOT_FOUND if it matches no other.
absl::StatusOr<std::vector<Host>> FindPods(const PodSource& source, const HostChoice& choice,
                                           const Notice& notice);

}  // namespace fleetprof::routes
