// One namespace of the cluster that kubectl leads to.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "capture/cloud/tools.h"
#include "deploy/provider.h"
#include "store/json_node.h"

namespace fleetprof::deploy::kubernetes {

// xprofiler's namespace and its service account are both called this, so the access to a bucket
// that was set up for it goes on working.
inline constexpr const char* kUsualName = "xprofiler";

struct KubectlContext {
  std::string cluster;  // On GKE, gke_PROJECT_LOCATION_NAME.
  std::string kube_namespace;
};

// Errors name the next step. In a dry run, changes are shown and not made.
class Cluster {
 public:
  Cluster(ProviderContext context, const std::string& kube_namespace);
  // In the namespace that the context's tools name, or else the usual one.
  static Cluster Chosen(const ProviderContext& context);

  Cluster In(const std::string& kube_namespace) const { return {context_, kube_namespace}; }
  // Its calls go on after Ctrl-C.
  Cluster ForCleanUp() const;

  const ProviderContext& context() const { return context_; }
  const Kubectl& kubectl() const { return kubectl_; }
  const std::string& kube_namespace() const { return context_.tools.kube_namespace; }

  void Note(std::string_view lines) const;
  // `kubectl WORDS`, as the user would type it to reach this namespace.
  std::string Typed(const Words& words) const;

  // The objects that `kubectl get WORDS` finds.
  absl::StatusOr<std::vector<JsonNode>> Get(Words words) const;
  // The same, for a loop that waits: a failure that may pass is tried for half a minute.
  absl::StatusOr<std::vector<JsonNode>> Watch(const Words& words) const;
  absl::StatusOr<KubectlContext> CurrentContext() const;
  bool IsGke(const KubectlContext& current) const;

  // `manifests` are JSON objects, one after another. Returns their uids, run together.
  absl::StatusOr<std::string> Create(const std::string& manifests) const;
  absl::Status Change(const Words& words) const;
  // Makes the service account and the namespace, if they are missing.
  absl::Status EnsureAccount(const std::string& name) const;

  // Sleeps between two looks, longer the longer ago `since` is. CANCELLED after Ctrl-C.
  absl::Status Pause(std::chrono::steady_clock::time_point since) const;

 private:
  absl::StatusOr<std::string> Run(const Subprocess& call) const;
  absl::StatusOr<bool> Lacks(const std::string& kind, const std::string& name) const;

  ProviderContext context_;
  Kubectl kubectl_;
};

}  // namespace fleetprof::deploy::kubernetes
