#pragma once

#include <string>

#include "deploy/kubernetes/job.h"

namespace fleetprof::deploy::kubernetes {

// Labels the Job and its pods with the Job's name.
inline constexpr const char* kJobLabel = "fleetprof/job";

// A pod's log mixes both outputs, and its status goes with the pod. So lines of standard output
// start with the first mark, and the last line is the second mark and the exit status.
inline constexpr std::string_view kResultMark = "\036out ";
inline constexpr std::string_view kExitMark = "\036exit ";

// Statuses up to this one are the program's own answer, which another try would not change.
inline constexpr int kLastOwnStatus = 3;

// A Job that lists pods starts suspended, so that its rights can be made first.
std::string JobManifest(const JobPlan& plan, const std::string& kube_namespace,
                        const std::string& name);
std::string JobRightsManifests(const JobPlan& plan, const std::string& kube_namespace,
                               const std::string& name, const std::string& uid);

}  // namespace fleetprof::deploy::kubernetes
