#include "deploy/kubernetes/job_manifests.h"

#include <fmt/core.h>

#include "deploy/kubernetes/manifest.h"
#include "deploy/kubernetes/pod_state.h"

namespace fleetprof::deploy::kubernetes {
namespace {

constexpr int kRetriesOfShard = 3;
// These two end a Job whose client was killed.
constexpr int kLongestSeconds = 24 * 3600;
constexpr int kKeptSeconds = 600;
// For hosts to hand their traces over, after Ctrl-C.
constexpr int kHandoverSeconds = 600;

// Takes the marks, a file, and the command. A trap ends `wait` early, hence the loop.
constexpr const char* kMarkingScript = R"(result=$1 exit=$2 file=$3
shift 3
trap 'again=1; kill -TERM "$child"' TERM
"$@" >"$file" &
child=$! again=1
while [ "$again" ]; do again=; wait "$child"; status=$?; done
while IFS= read -r line; do printf '%s%s\n' "$result" "$line"; done <"$file" >&2
printf '%s%s\n' "$exit" "$status" >&2
exit "$status")";

Labels JobLabels(const std::string& name) {
  return {{"app.kubernetes.io/name", "fleetprof"}, {kJobLabel, name}};
}

Manifest JobPod(const JobPlan& plan, const std::string& name) {
  const Workload& workload = plan.workload;
  Manifest container =
      ProgramContainer(workload, kMainContainer, plan.arguments, {"1", "8", workload.memory});
  container["command"] =
      Verbatim({"sh", "-c", kMarkingScript, "sh", std::string(kResultMark), std::string(kExitMark),
                fmt::format("{}/result", kScratchFolder), ProgramPath(workload)});
  container["terminationMessagePolicy"] = "File";  // Its log is relayed.
  if (plan.shards > 0) {
    container["args"].push_back(fmt::format("--shard=$(JOB_COMPLETION_INDEX)/{}", plan.shards));
  }
  Manifest pod = PodTemplate(workload, JobLabels(name), container);
  pod["spec"]["restartPolicy"] = "Never";
  pod["spec"]["automountServiceAccountToken"] = plan.lists_pods;
  if (plan.finishes_on_interrupt) pod["spec"]["terminationGracePeriodSeconds"] = kHandoverSeconds;
  return pod;
}

Manifest ShardPolicy(int shards) {
  Manifest own_statuses;
  for (int status = 1; status <= kLastOwnStatus; ++status) own_statuses.push_back(status);
  const Manifest answered = {
      {"action", "FailIndex"},
      {"onExitCodes",
       {{"containerName", kMainContainer}, {"operator", "In"}, {"values", own_statuses}}}};
  const Manifest preempted = {
      {"action", "Ignore"},
      {"onPodConditions", Manifest::array({{{"type", "DisruptionTarget"}, {"status", "True"}}})}};
  return {{"completionMode", "Indexed"},
          {"completions", shards},
          {"parallelism", shards},
          {"backoffLimitPerIndex", kRetriesOfShard},
          {"podFailurePolicy", {{"rules", Manifest::array({answered, preempted})}}}};
}

}  // namespace

std::string JobManifest(const JobPlan& plan, const std::string& kube_namespace,
                        const std::string& name) {
  Manifest spec = plan.shards > 0 ? ShardPolicy(plan.shards) : Manifest{{"backoffLimit", 0}};
  spec.update({{"suspend", plan.lists_pods},
               {"activeDeadlineSeconds", kLongestSeconds},
               {"ttlSecondsAfterFinished", kKeptSeconds},
               {"template", JobPod(plan, name)}});
  return ManifestText(
      {Object("batch/v1", "Job", {kube_namespace, name, JobLabels(name)}, {{"spec", spec}})});
}

std::string JobRightsManifests(const JobPlan& plan, const std::string& kube_namespace,
                               const std::string& name, const std::string& uid) {
  return PodListingRights(
      {kube_namespace, name, JobLabels(name), OwnerReference("batch/v1", "Job", name, uid)},
      kube_namespace, plan.workload.service_account);
}

}  // namespace fleetprof::deploy::kubernetes
