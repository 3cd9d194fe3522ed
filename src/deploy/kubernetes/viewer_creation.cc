#include "deploy/kubernetes/viewer_creation.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/random.h"
#include "base/text.h"
#include "base/time.h"
#include "deploy/kubernetes/pod_state.h"
#include "deploy/kubernetes/records.h"

namespace fleetprof::deploy::kubernetes {
namespace {

using Clock = std::chrono::steady_clock;

// The pod of a Deployment that has just been made.
absl::StatusOr<PodState> NewPodOf(std::span<const JsonNode> objects) {
  PodState state{.stage = "waiting for a pod"};
  for (const JsonNode& object : objects) {
    if (object["kind"].Text() == "Pod") {
      const PodState pod = ReadPodState(object);
      if (!pod.over || state.name.empty()) state = pod;
    } else if (const JsonNode refusal = ConditionOf(object, "ReplicaFailure"); refusal.exists()) {
      FP_RETURN_IF_ERROR(RefusalOfPod(refusal["message"].Text()));
      state.obstacle = ToPrintable(refusal["message"].Text());
    }
  }
  if (objects.empty()) return absl::AbortedError("something else has deleted its Deployment");
  if (state.ready) return state;
  FP_RETURN_IF_ERROR(state.fault);
  if (state.exit_status) return absl::UnknownError(state.ending);
  return state;
}

class Creation {
 public:
  Creation(ViewerPlan plan, const CreateRequest& request, const ProviderContext& context)
      : plan_(std::move(plan)), request_(request), cluster_(context, plan_.kube_namespace) {}

  absl::StatusOr<Instance> Run() {
    FP_RETURN_IF_ERROR(Prepare());
    const absl::StatusOr<std::string> url = MakeAndWait();
    if (!url.ok()) return Abandon(url.status());
    return Instance{.platform = Platform::kKubernetes,
                    .name = plan_.name,
                    .log_directory = plan_.workload.directory.text(),
                    .url = *url,
                    .zone = plan_.zone,
                    .status = "running"};
  }

 private:
  bool dry_run() const { return cluster_.context().dry_run; }

  absl::Status Prepare() {
    FP_ASSIGN_OR_RETURN(const KubectlContext current, cluster_.CurrentContext());
    if (!plan_.shareable) plan_.shareable = cluster_.IsGke(current);
    Words& others = plan_.capture_namespaces;
    if (others.empty()) others = {current.kube_namespace};
    std::erase(others, plan_.kube_namespace);
    std::ranges::sort(others);
    others.erase(std::ranges::unique(others).begin(), others.end());
    FP_RETURN_IF_ERROR(cluster_.EnsureAccount(plan_.workload.service_account));
    return StageProgram(plan_.workload, cluster_);
  }

  absl::StatusOr<std::string> MakeAndWait() {
    cluster_.context().progress->Update("Creating " + plan_.name);
    const absl::StatusOr<std::string> uid = cluster_.Create(ServiceManifest(plan_));
    if (absl::IsAlreadyExists(uid.status())) {
      return absl::AlreadyExistsError(fmt::format(
          "{} already has a Service called {}. Choose another name, or delete that instance",
          plan_.kube_namespace, plan_.name));
    }
    FP_RETURN_IF_ERROR(uid.status());
    has_service_ = true;
    const std::string token = dry_run() ? "RANDOM" : RandomId() + RandomId();
    FP_RETURN_IF_ERROR(cluster_.Create(ViewerManifests(plan_, *uid, token)).status());
    started_ = Clock::now();
    const absl::Status proxy = plan_.shareable == true
                                   ? cluster_.Create(ProxyManifest(plan_, *uid)).status()
                                   : absl::OkStatus();
    GrantPodListing(*uid);
    if (dry_run()) return "";

    const absl::StatusOr<PodState> viewer = Await(kViewerRole, "the viewer");
    FP_RETURN_IF_ERROR(WithContext("the viewer did not start", viewer.status()));
    if (plan_.shareable != true) return "";
    return PublishUrl(proxy.ok() ? Await(kProxyRole, "the shareable URL") : proxy);
  }

  // The viewer is of use without it.
  void GrantPodListing(const std::string& uid) {
    Words namespaces = plan_.capture_namespaces;
    namespaces.push_back(plan_.kube_namespace);
    Words granted;
    for (const std::string& name : namespaces) {
      const absl::Status status =
          cluster_.In(name).Create(CaptureRightsManifests(plan_, uid, name)).status();
      if (status.ok()) granted.push_back(name);
      if (name != plan_.kube_namespace && !absl::IsPermissionDenied(status)) {
        granted_elsewhere_.push_back(name);
      }
      if (status.ok() || absl::IsCancelled(status)) continue;
      cluster_.Note(fmt::format("The capture form will not find pods by selector in {}: {}", name,
                                MessageOf(status)));
    }
    if (granted.empty() || dry_run()) return;
    cluster_.Note(fmt::format("For its capture form, the viewer may list the pods in {}.",
                              fmt::join(granted, " and ")));
  }

  absl::StatusOr<PodState> Await(const std::string& role, const std::string& what) const {
    const std::string selector =
        fmt::format("--selector={0}={1},role in ({2},{2}-deployment)", kIdLabel, plan_.id, role);
    for (;;) {
      FP_ASSIGN_OR_RETURN(const std::vector<JsonNode> objects,
                          cluster_.Watch({"deployments,pods", selector}));
      FP_ASSIGN_OR_RETURN(PodState pod, NewPodOf(objects));
      if (pod.ready) return pod;
      const std::string& state = pod.obstacle.empty() ? pod.stage : pod.obstacle;
      if (Clock::now() - started_ > request_.timeout) {
        return absl::DeadlineExceededError(
            fmt::format("it was not ready within {}: {}. --timeout gives it longer",
                        FormatMilliseconds(static_cast<double>(request_.timeout.count())), state));
      }
      cluster_.context().progress->Update(fmt::format("Waiting for {}: {}", what, state));
      FP_RETURN_IF_ERROR(cluster_.Pause(started_));
    }
  }

  absl::StatusOr<std::string> PublishUrl(const absl::StatusOr<PodState>& proxy) const {
    if (absl::IsCancelled(proxy.status())) return proxy.status();
    // Only xprofiler needs the annotation: a listing reads the URL from the pod.
    const Words change =
        proxy.ok() ? Words{"annotate", "--overwrite", "service", plan_.name,
                           fmt::format("{}={}", kUrlAnnotation, proxy->url)}
                   : Words{"delete", "deployments", "--wait=false",
                           fmt::format("--selector={}={},role={}", kIdLabel, plan_.id, kProxyRole)};
    if (!proxy.ok()) {
      cluster_.Note(
          fmt::format("There is no shareable URL, but `connect` works. The proxy's pod, "
                      "which acts as its node's service account, failed: {}",
                      MessageOf(proxy.status())));
    }
    if (proxy.ok() || !request_.keep_on_failure) {
      const absl::Status changed = cluster_.Change(change);
      if (absl::IsCancelled(changed)) return changed;
      if (!changed.ok()) cluster_.Note(MessageOf(changed));
    }
    return proxy.ok() ? proxy->url : "";
  }

  absl::Status Abandon(const absl::Status& failure) const {
    const Cluster calm = cluster_.ForCleanUp();
    const std::string message = absl::IsCancelled(failure) ? "interrupted" : MessageOf(failure);
    if (TellsOfRefusal(message)) calm.Note(AccessAdvice(plan_.workload, calm));
    // A call that was cut off may have made it.
    const bool may_have_service = has_service_ || absl::IsCancelled(failure) ||
                                  absl::IsDeadlineExceeded(failure) || absl::IsUnknown(failure);
    if (may_have_service && !dry_run()) calm.Note(RemoveOrKeep(calm));
    return {failure.code(), message};
  }

  std::string RemoveOrKeep(const Cluster& calm) const {
    const std::string selector = fmt::format("--selector={}={}", kIdLabel, plan_.id);
    const std::string removal = calm.Typed({"delete", "services", selector});
    if (request_.keep_on_failure) {
      return fmt::format(
          "{} was kept. `{}` shows its pods, and `fleetprof delete --gke` removes it.", plan_.name,
          calm.Typed({"describe", "pods", selector}));
    }
    calm.context().progress->Update("Removing " + plan_.name);
    const absl::Status removed = RemoveInstance(calm, {.instance = {.name = plan_.name},
                                                       .kube_namespace = plan_.kube_namespace,
                                                       .id = plan_.id,
                                                       .format = kFormat,
                                                       .capture_namespaces = granted_elsewhere_});
    // Without the right to one kind, it made none of that kind, and the Service takes the rest.
    if (removed.ok() || calm.Change({"delete", "services", selector, "--wait=false"}).ok()) {
      return fmt::format("Nothing is left of {}.", plan_.name);
    }
    return fmt::format("{} could not be removed ({}). This removes it: {}", plan_.name,
                       MessageOf(removed), removal);
  }

  ViewerPlan plan_;
  const CreateRequest& request_;
  const Cluster cluster_;
  Clock::time_point started_;
  bool has_service_ = false;
  Words granted_elsewhere_;
};

}  // namespace

absl::StatusOr<Instance> CreateViewer(ViewerPlan plan, const CreateRequest& request,
                                      const ProviderContext& context) {
  return Creation(std::move(plan), request, context).Run();
}

}  // namespace fleetprof::deploy::kubernetes
