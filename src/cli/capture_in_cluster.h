// `capture -o gke` as a Job beside the pods, which it then dials with no tunnel.
#pragma once

#include <span>

#include "capture/capture.h"
#include "cli/capture_output.h"
#include "cli/job_flags.h"
#include "fleet/routes/job_routes.h"

namespace fleetprof::cli {

// The Job that makes the capture that `plan` and `choice` describe. `flags` are those of the
// command that neither holds. INVALID_ARGUMENT if no Job can.
absl::StatusOr<fleet::kubernetes::JobPlan> PlanCaptureJob(const JobFlags& job,
                                                          const Location& log_directory,
                                                          const CapturePlan& plan,
                                                          const fleet::routes::HostChoice& choice,
                                                          const fleet::Words& flags);

// Runs it in the namespace of `hosts`. Unless `job` names an account it takes theirs, which is the
// one that has access to the job's bucket.
absl::StatusOr<Exit> RunCaptureJob(fleet::kubernetes::JobPlan plan, const JobFlags& job,
                                   std::span<const fleet::routes::Host> hosts,
                                   const fleet::ToolOptions& tools, TerminalObserver& observer);

}  // namespace fleetprof::cli
