#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "deploy/kubernetes/manifest.h"
#include "deploy/kubernetes/pod_state.h"
#include "deploy/kubernetes/records.h"
#include "deploy/kubernetes/viewer_plan.h"

namespace fleetprof::deploy::kubernetes {
namespace {

constexpr int kMostReplicas = 36;
constexpr int kTargetCpuPercent = 60;

Labels PodLabels(const ViewerPlan& plan, const std::string& role) {
  return {{"app", kAppLabel}, {"instance", plan.name}, {"role", role}, {kIdLabel, plan.id}};
}

ObjectName Owned(const ViewerPlan& plan, const std::string& uid, std::string name,
                 const std::string& role) {
  return {plan.kube_namespace, std::move(name), PodLabels(plan, role),
          OwnerReference("v1", "Service", plan.name, uid)};
}

// It outlives a deleted Service by a moment, in which the name may be taken again.
std::string TokenName(const ViewerPlan& plan) { return plan.name + "-" + plan.id; }

Manifest TokenVariable(const ViewerPlan& plan) {
  return {{"name", hosting::kTokenVariable},
          {"valueFrom", {{"secretKeyRef", {{"name", TokenName(plan)}, {"key", "token"}}}}}};
}

Manifest Probe(std::string_view path, int period_seconds, int failures) {
  return {{"httpGet", {{"path", path}, {"port", "http"}}},
          {"periodSeconds", period_seconds},
          {"timeoutSeconds", 5},
          {"failureThreshold", failures}};
}

Manifest ViewerPod(const ViewerPlan& plan) {
  const Workload& workload = plan.workload;
  Manifest container = ProgramContainer(workload, kMainContainer,
                                        hosting::PodViewerArguments(workload.directory, plan.port),
                                        {"500m", "8", workload.memory});
  container["env"].push_back(TokenVariable(plan));
  container["ports"].push_back({{"name", "http"}, {"containerPort", plan.port}});
  container["startupProbe"] = Probe("/healthz", 1, 120);
  container["readinessProbe"] = Probe("/readyz", 5, 3);
  container["livenessProbe"] = Probe("/healthz", 10, 6);
  return PodTemplate(workload, PodLabels(plan, kViewerRole), container);
}

Manifest AutoscalerSpec(const std::string& deployment) {
  const Manifest cpu = {
      {"name", "cpu"},
      {"target", {{"type", "Utilization"}, {"averageUtilization", kTargetCpuPercent}}}};
  // A new replica has loaded nothing, so only load that lasts is worth one.
  const Manifest slowly = {{"stabilizationWindowSeconds", 120}};
  return {
      {"scaleTargetRef", {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", deployment}}},
      {"minReplicas", 1},
      {"maxReplicas", kMostReplicas},
      {"metrics", Manifest::array({{{"type", "Resource"}, {"resource", cpu}}})},
      {"behavior", {{"scaleUp", slowly}}}};
}

}  // namespace

std::string ServiceManifest(const ViewerPlan& plan) {
  Labels labels = PodLabels(plan, kRecordRole);
  labels["zone"] = plan.zone;
  labels["region"] = plan.region;
  std::ranges::replace(labels["xprofiler_version"] = plan.xprofiler_version, '.', '-');
  labels["tensorboard_plugin_profile"] = plan.plugin_version;
  const Manifest port = {{"name", "http"}, {"port", plan.port}, {"targetPort", "http"}};
  Manifest service = Object(
      "v1", "Service", {plan.kube_namespace, plan.name, labels},
      {{"spec", {{"selector", PodLabels(plan, kViewerRole)}, {"ports", Manifest::array({port})}}}});
  service["metadata"]["annotations"] = {
      {kFormatAnnotation, kFormat},
      {kDirectoryAnnotation, plan.workload.directory.text()},
      {kUrlAnnotation, ""},
      {kCaptureAnnotation, fmt::format("{}", fmt::join(plan.capture_namespaces, ","))},
      {"xprofiler-version", plan.xprofiler_version},
      {"tensorboard-plugin-profile", plan.plugin_version}};
  return ManifestText({service});
}

std::string ViewerManifests(const ViewerPlan& plan, const std::string& uid,
                            const std::string& token) {
  const std::string deployment = ViewerDeployment(plan.name);
  return ManifestText(
      {Object("v1", "Secret", Owned(plan, uid, TokenName(plan), "token"),
              {{"stringData", {{"token", token}}}}),
       Deployment(Owned(plan, uid, deployment, "xprofiler-tb-deployment"), ViewerPod(plan)),
       Object("autoscaling/v2", "HorizontalPodAutoscaler",
              Owned(plan, uid, plan.name + "-autoscaling", "autoscaling"),
              {{"spec", AutoscalerSpec(deployment)}})});
}

std::string ProxyManifest(const ViewerPlan& plan, const std::string& uid) {
  const Resources small = {"50m", "1", "256Mi"};
  const std::string registration = fmt::format("{}/registration.json", kScratchFolder);
  const std::string viewer = fmt::format("{}.{}.svc:{}", plan.name, plan.kube_namespace, plan.port);
  Manifest agent = ProgramContainer(plan.workload, kMainContainer,
                                    hosting::AgentArguments(registration, viewer), small);
  agent["env"].push_back(TokenVariable(plan));
  Manifest pod = PodTemplate(plan.workload, PodLabels(plan, kProxyRole), agent);
  Manifest& spec = pod["spec"];
  spec["initContainers"].push_back(ProgramContainer(
      plan.workload, kRegisterContainer, hosting::RegisterArguments(registration), small));
  spec["hostNetwork"] = true;
  spec["dnsPolicy"] = "ClusterFirstWithHostNet";
  spec["automountServiceAccountToken"] = false;
  // Another pod would get another URL.
  pod["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "false";
  return ManifestText({Deployment(Owned(plan, uid, ProxyDeployment(plan.name), kProxyRole), pod)});
}

std::string CaptureRightsManifests(const ViewerPlan& plan, const std::string& uid,
                                   const std::string& kube_namespace) {
  ObjectName name = Owned(plan, uid, RightsName(plan.name, plan.id), "capture");
  if (kube_namespace != plan.kube_namespace) {
    name.kube_namespace = kube_namespace;
    name.owner = nullptr;
  }
  return PodListingRights(name, plan.kube_namespace, plan.workload.service_account);
}

}  // namespace fleetprof::deploy::kubernetes
