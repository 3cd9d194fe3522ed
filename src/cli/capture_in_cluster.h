// `capture -o gke` or `watch -o gke` beside the pods, which it then dials with no tunnel.
#pragma once

#include <span>

#include "capture/capture.h"
#include "capture/routes/job_routes.h"
#include "cli/capture_output.h"
#include "cli/capture_request.h"

namespace fleetprof::cli {

// A pod that runs `command` with the capture's flags and `more`. INVALID_ARGUMENT if none can.
absl::StatusOr<deploy::kubernetes::JobPlan> PlanInCluster(const std::string& command,
                                                          const CaptureFlags& flags,
                                                          const CapturePlan& plan,
                                                          const routes::HostChoice& choice,
                                                          const Words& more);

// The namespace of `hosts`. Unless `job` names an account, the workload gets theirs, which is the
// one that has access to the job's bucket.
absl::StatusOr<deploy::kubernetes::Cluster> PlaceBeside(std::span<const routes::Host> hosts,
                                                        const JobFlags& job,
                                                        const deploy::ProviderContext& context,
                                                        deploy::kubernetes::Workload& workload);

absl::StatusOr<Exit> RunCaptureJob(deploy::kubernetes::JobPlan plan, const JobFlags& job,
                                   std::span<const routes::Host> hosts, const ToolOptions& tools,
                                   TerminalObserver& observer);

}  // namespace fleetprof::cli
