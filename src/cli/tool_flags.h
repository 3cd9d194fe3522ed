// The flags that are passed on to gcloud and kubectl.
#pragma once

#include "base/progress.h"
#include "cli/command.h"
#include "fleet/tools.h"

namespace fleetprof::cli {

// The flags refer to this object.
class ToolFlags {
 public:
  Flag Project();
  Flag TunnelThroughIap();
  Flag InternalIp();
  Flag UseSshProxy();
  Flag Context();
  Flag Namespace();
  Flag Verbose();

  // No flag is silently ignored: each fails for a flag of that tool, in a command that will not run
  // it. `remedy` ends the sentence "--project is for gcloud, ...".
  absl::Status RefuseGcloudFlags(std::string_view remedy) const;
  absl::Status RefuseKubectlFlags(std::string_view remedy) const;

  // With --verbose, the calls are printed on `progress`, which must outlive them.
  fleet::ToolOptions Options(Progress& progress) const;

 private:
  fleet::ToolOptions options_;
  bool verbose_ = false;
};

}  // namespace fleetprof::cli
