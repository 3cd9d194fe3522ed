#include "deploy/kubernetes/watcher.h"

#include <fmt/core.h>

#include "base/random.h"
#include "base/text.h"
#include "base/time.h"
#include "deploy/kubernetes/manifest.h"
#include "deploy/kubernetes/pod_state.h"

namespace fleetprof::deploy::kubernetes {
namespace {

// Its value tells the pods from those of an earlier Deployment of that name, which may linger.
constexpr const char* kWatchLabel = "fleetprof/watch";

Manifest WatcherDeployment(const JobPlan& plan, const ObjectName& name) {
  const Workload& workload = plan.workload;
  Manifest container =
      ProgramContainer(workload, kMainContainer, plan.arguments, {"250m", "8", workload.memory});
  container["ports"].push_back({{"name", "metrics"}, {"containerPort", kWatcherMetricsPort}});
  Manifest pod = PodTemplate(workload, name.labels, container);
  pod["spec"]["automountServiceAccountToken"] = true;
  pod["metadata"]["annotations"] = {{"prometheus.io/scrape", "true"},
                                    {"prometheus.io/port", std::to_string(kWatcherMetricsPort)}};
  Manifest deployment = Deployment(name, pod);
  // Two watchers at once would take each other's windows.
  deployment["spec"]["strategy"] = {{"type", "Recreate"}};
  // No pod starts before its rights are there.
  deployment["spec"]["replicas"] = 0;
  return deployment;
}

absl::Status AwaitWatcher(const JobPlan& plan, const ObjectName& name, const Cluster& cluster) {
  const auto began = std::chrono::steady_clock::now();
  const std::string selector =
      fmt::format("--selector={}={}", kWatchLabel, name.labels.at(kWatchLabel));
  std::string waiting_for = "waiting for a pod";
  while (std::chrono::steady_clock::now() - began < plan.start_timeout) {
    FP_ASSIGN_OR_RETURN(const std::vector<JsonNode> pods, cluster.Watch({"pods", selector}));
    for (const JsonNode& object : pods) {
      const PodState pod = ReadPodState(object);
      FP_RETURN_IF_ERROR(WithContext("the watcher's pod did not start", pod.fault));
      if (pod.started) return absl::OkStatus();
      waiting_for = pod.obstacle.empty() ? pod.stage : "held up: " + pod.obstacle;
    }
    cluster.context().progress->Update("The watcher is " + waiting_for);
    FP_RETURN_IF_ERROR(cluster.Pause(began));
  }
  return absl::DeadlineExceededError(fmt::format(
      "the watcher's pod has not run for {}: {}. --start-timeout gives it longer",
      FormatMilliseconds(static_cast<double>(plan.start_timeout.count())), waiting_for));
}

absl::Status StartWatcher(const JobPlan& plan, ObjectName name, const std::string& uid,
                          const Cluster& cluster) {
  name.owner = OwnerReference("apps/v1", "Deployment", name.name, uid);
  ObjectName rights = name;
  rights.name += "-" + name.labels.at(kWatchLabel);
  const std::string manifests =
      PodListingRights(rights, name.kube_namespace, plan.workload.service_account);
  FP_RETURN_IF_ERROR(
      WithContext("cannot let the watcher list pods", cluster.Create(manifests).status()));
  FP_RETURN_IF_ERROR(cluster.Change(
      {"patch", "deployment", name.name, "--type=merge", R"(--patch={"spec":{"replicas":1}})"}));
  return AwaitWatcher(plan, name, cluster);
}

}  // namespace

absl::Status DeployWatcher(JobPlan plan, const std::string& name, const Cluster& cluster) {
  const ObjectName object{
      cluster.kube_namespace(),
      "fleetprof-watch-" + name,
      {{"app.kubernetes.io/name", "fleetprof"}, {kWatchLabel, RandomId().substr(0, 10)}}};
  const Words deletion = {"delete", "deployment", object.name};
  FP_ASSIGN_OR_RETURN(
      const std::vector<JsonNode> existing,
      cluster.Get({"deployments", "--field-selector=metadata.name=" + object.name}));
  if (!existing.empty()) {
    return absl::AlreadyExistsError(
        fmt::format("{} is watching already. `{}` ends it, and the next one carries on",
                    object.name, cluster.Typed(deletion)));
  }
  FP_RETURN_IF_ERROR(cluster.EnsureAccount(plan.workload.service_account));
  FP_RETURN_IF_ERROR(StageProgram(plan.workload, cluster));
  const absl::StatusOr<std::string> uid =
      cluster.Create(ManifestText({WatcherDeployment(plan, object)}));
  FP_RETURN_IF_ERROR(WithContext("cannot create the Deployment", uid.status()));

  if (absl::Status started = StartWatcher(plan, object, *uid, cluster); !started.ok()) {
    if (TellsOfRefusal(MessageOf(started)))
      cluster.Note(AccessAdvice(plan.workload, cluster.ForCleanUp()));
    if (!cluster.ForCleanUp().Change(deletion).ok())
      cluster.Note(
          fmt::format("The Deployment remains. `{}` removes it.", cluster.Typed(deletion)));
    return started;
  }
  cluster.Note(
      fmt::format("Watching as the Deployment {} in {}, with the service account {}.\n"
                  "  Its lines:  {}\n"
                  "  The page:   fleetprof serve {}\n"
                  "  To end it:  {}",
                  object.name, object.kube_namespace, plan.workload.service_account,
                  cluster.Typed({"logs", "--follow", "deployment/" + object.name}),
                  ShellQuote(plan.workload.directory.text()), cluster.Typed(deletion)));
  return absl::OkStatus();
}

}  // namespace fleetprof::deploy::kubernetes
