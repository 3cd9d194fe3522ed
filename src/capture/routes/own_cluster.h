// The cluster that this process runs in, as its pod's service account sees it. No kubectl is
// needed.
#pragma once

#include <optional>
#include <string>

#include "capture/routes/pods.h"

namespace fleetprof::routes {

class OwnCluster {
 public:
  // Nothing outside a pod, or in one that has no token. FLEETPROF_SERVICE_ACCOUNT_DIR replaces the
  // folder in which Kubernetes puts the files `token`, `ca.crt` and `namespace`.
  static std::optional<OwnCluster> Find();

  const std::string& own_namespace() const { return namespace_; }

  // An empty name stands for this pod's namespace.
  PodSource PodsIn(const std::string& kube_namespace) const;

 private:
  absl::StatusOr<std::vector<Pod>> List(const std::string& kube_namespace,
                                        const std::string& selector) const;

  std::string server_;
  std::string folder_;
  std::string namespace_;
};

}  // namespace fleetprof::routes
