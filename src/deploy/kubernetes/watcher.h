// Runs `fleetprof watch` as a Deployment, which outlives the command that makes it.
#pragma once

#include <string>

#include "deploy/kubernetes/job.h"

namespace fleetprof::deploy::kubernetes {

inline constexpr int kWatcherMetricsPort = 9464;

// Makes the Deployment of the plan's command, and the Role that lets it list pods, which goes with
// it. Returns once its pod runs. If that fails, nothing is left. `name` must pass CheckName.
absl::Status DeployWatcher(JobPlan plan, const std::string& name, const Cluster& cluster);

}  // namespace fleetprof::deploy::kubernetes
