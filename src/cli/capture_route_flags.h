// The flags with which capture finds hosts by their names or labels in a cloud or a cluster.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "capture/capture.h"
#include "capture/routes/job_routes.h"
#include "cli/command.h"
#include "cli/job_flags.h"
#include "cli/tool_flags.h"

namespace fleetprof::cli {

// The flags store their values in this object.
class RouteFlags {
 public:
  std::vector<Flag> Flags();

  // Whether hosts are pods, VMs or TPUs, and not addresses.
  bool ByName() const { return InKubernetes() || !zone_.empty() || !orchestrator_.empty(); }

  // INVALID_ARGUMENT for a flag that would have no effect, or if no host is asked for.
  absl::Status Check(const std::vector<Address>& hosts) const;

  // Says on `progress` which of xprofiler's flags have no effect; its scripts pass them anyway.
  routes::RouteRequest Request(const CapturePlan& plan, int port, Progress& progress) const;

  // INVALID_ARGUMENT for a flag that a Job in the cluster could not honour.
  absl::Status CheckForJob() const;

  bool in_cluster() const { return in_cluster_; }
  const JobFlags& job() const { return job_; }
  int sample() const { return sample_; }
  const std::string& host_directory() const { return host_directory_; }

 private:
  bool InKubernetes() const;
  absl::Status RefuseKubernetesFlags() const;

  ToolFlags tools_;
  JobFlags job_;
  std::string zone_;
  std::string orchestrator_;
  std::string selector_;
  std::string container_;
  std::string way_;
  std::string host_directory_;
  bool non_tpu_vm_ = false;
  bool in_cluster_ = false;
  int sample_ = 0;
  std::chrono::milliseconds tunnel_timeout_{0};
};

}  // namespace fleetprof::cli
