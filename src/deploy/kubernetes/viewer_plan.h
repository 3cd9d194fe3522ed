// What `create --gke` is to make, and the manifests of that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "deploy/kubernetes/workload.h"
#include "deploy/provider.h"

namespace fleetprof::deploy::kubernetes {

inline constexpr uint16_t kUsualPodPort = 9001;

struct ViewerPlan {
  std::string name;
  std::string id;  // Tells its objects from those of any other attempt at the same name.
  std::string kube_namespace;
  Workload workload;
  uint16_t port = kUsualPodPort;
  std::string zone;
  std::string region;
  std::string xprofiler_version = "unknown";
  std::string plugin_version;
  std::optional<bool> shareable;  // Unless it is given, on GKE.
  Words capture_namespaces;       // Besides its own, those whose pods it may list.
};

// Reads the request and the context's extras. `unused` gets a sentence on each that has no effect.
absl::StatusOr<ViewerPlan> PlanViewer(const CreateRequest& request, const ProviderContext& context,
                                      Words& unused);

// The Service, which is the instance's record. Given its uid, the others are owned by it.
std::string ServiceManifest(const ViewerPlan& plan);
// The Secret, the Deployment and the autoscaler.
std::string ViewerManifests(const ViewerPlan& plan, const std::string& uid,
                            const std::string& token);
std::string ProxyManifest(const ViewerPlan& plan, const std::string& uid);
std::string CaptureRightsManifests(const ViewerPlan& plan, const std::string& uid,
                                   const std::string& kube_namespace);

}  // namespace fleetprof::deploy::kubernetes
