// How a pod comes by this program, and as whom it runs it. Viewers and Jobs share this.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "deploy/hosting/bundle.h"
#include "deploy/hosting/pod.h"
#include "deploy/kubernetes/cluster.h"
#include "store/location.h"

namespace fleetprof::deploy::kubernetes {

struct Workload {
  Location directory;  // What its pods read.
  std::string service_account = kUsualName;
  std::string image;  // One that holds fleetprof. If empty, the bundle runs on `base_image`.
  std::string base_image{hosting::kStockImage};
  std::string memory = "2Gi";
  std::optional<hosting::StagedBundle> bundle;  // Set by StageProgram.
};

// INVALID_ARGUMENT unless `text` can name a namespace, a Service or an account, or be a label's
// value, or is an amount of memory.
absl::Status CheckName(std::string_view text);
absl::Status CheckLabelValue(std::string_view text);
absl::Status CheckMemory(std::string_view text);

// INVALID_ARGUMENT if no pod could reach its directory or get the program. It sends nothing.
absl::Status CheckWorkload(const Workload& workload);

// Puts the bundle in the directory's bucket, unless there is an image or this is a dry run.
absl::Status StageProgram(Workload& workload, const Cluster& cluster);

// Whether a container's output says that its bucket refused it.
bool TellsOfRefusal(std::string_view output);

// What gives the workload's pods their bucket: on Google Cloud, Workload Identity's commands.
std::string AccessAdvice(const Workload& workload, const Cluster& cluster);

}  // namespace fleetprof::deploy::kubernetes
