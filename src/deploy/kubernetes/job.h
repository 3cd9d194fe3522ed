// Runs a command of this program as a Kubernetes Job. The cluster places and retries its pods.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "deploy/kubernetes/cluster.h"
#include "deploy/kubernetes/workload.h"

namespace fleetprof::deploy::kubernetes {

struct JobPlan {
  Words arguments;  // The subcommand and its flags.
  Workload workload;
  // If above 0, this many pods run at once, each with `--shard I/N` added, and one that is killed
  // is run again. Otherwise one pod runs once.
  int shards = 0;
  bool lists_pods = false;  // Whether it is given the right to, in its namespace.
  // Whether the first Ctrl-C is passed on to the pod, whose output and status are then waited for.
  bool finishes_on_interrupt = false;
  // How long it may be with no pod that runs.
  std::chrono::milliseconds start_timeout = std::chrono::minutes(5);
};

struct JobConsole {
  std::function<void(std::string_view line)> print_result;  // Takes the pods' standard output.
  std::function<int()> interrupts;
};

// The command's exit status in each pod; none for a shard that never came to its end. Standard
// error goes to the cluster's progress. The Job is deleted in any case. A dry run gives no status.
using JobStatuses = std::vector<std::optional<int>>;
absl::StatusOr<JobStatuses> RunJob(JobPlan plan, const Cluster& cluster, const JobConsole& console);

}  // namespace fleetprof::deploy::kubernetes
