// `capture -o gke` as a Job beside the pods, which it then dials with no tunnel.
#pragma once

#include <span>

#include "capture/capture.h"
#include "capture/routes/job_routes.h"
#include "cli/capture_output.h"
#include "cli/job_flags.h"

namespace fleetprof::cli {

// The Job that makes the capture that `plan` and `choice` describe. `flags` are those of the
// command that neither holds. INVALID_ARGUMENT if no Job can.
absl::StatusOr<deploy::kubernetes::JobPlan> PlanCaptureJob(const JobFlags& job,
                                                           const Location& log_directory,
                                                           const CapturePlan& plan,
                                                           const routes::HostChoice& choice,
                                                           const Words& flags);

// Runs it in the namespace of `hosts`. Unless `job` names an account it takes theirs, which is the
// one that has access to the job's bucket.
absl::StatusOr<Exit> RunCaptureJob(deploy::kubernetes::JobPlan plan, const JobFlags& job,
                                   std::span<const routes::Host> hosts, const ToolOptions& tools,
                                   TerminalObserver& observer);

}  // namespace fleetprof::cli
