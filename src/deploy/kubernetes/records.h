// The instances in a cluster. A Service is the record of each, with xprofiler's labels, so that
// one listing finds its instances and ours.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "deploy/kubernetes/cluster.h"
#include "deploy/provider.h"

namespace fleetprof::deploy::kubernetes {

inline constexpr const char* kAppLabel = "xprofiler";
inline constexpr const char* kRecordRole = "xprofiler-proxy-service";
inline constexpr const char* kViewerRole = "xprofiler-tb";
inline constexpr const char* kProxyRole = "xprofiler-proxy";
inline constexpr const char* kDirectoryAnnotation = "log-directory";
inline constexpr const char* kUrlAnnotation = "proxy-url";

// Only fleetprof's objects have these.
inline constexpr const char* kIdLabel = "fleetprof/id";
inline constexpr const char* kCaptureAnnotation = "fleetprof/capture-namespaces";
inline constexpr const char* kFormatAnnotation = "fleetprof/format";
inline constexpr const char* kFormat = "1";

inline std::string ViewerDeployment(const std::string& instance) { return instance + "-tb"; }
inline std::string ProxyDeployment(const std::string& instance) { return instance + "-proxy"; }
inline std::string RightsName(const std::string& instance, const std::string& id) {
  return instance + "-" + id;
}

struct Record {
  Instance instance;
  std::string kube_namespace;
  std::string id;
  std::string format;
  uint16_t port = 0;  // The viewer's, in its pods. 0 if it has no Deployment.
  Words capture_namespaces;
};

// `objects` are Services, Deployments and pods, of any namespaces.
std::vector<Record> ReadRecords(std::span<const JsonNode> objects);

// `scope` are further words for `kubectl get`.
absl::StatusOr<std::vector<Record>> FindRecords(const Cluster& cluster, const Words& scope);

// The record goes last, so that a removal that fails can be repeated.
absl::Status RemoveInstance(const Cluster& cluster, const Record& record);

}  // namespace fleetprof::deploy::kubernetes
