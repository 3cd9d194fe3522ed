// The flags that are passed on to gcloud and kubectl.
#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>

#include "base/progress.h"
#include "capture/cloud/tools.h"
#include "cli/command.h"

namespace fleetprof::cli {

// Each flag's name, and whether the user gave it.
using GivenFlags = std::initializer_list<std::pair<std::string_view, bool>>;

// INVALID_ARGUMENT for the first that was given: its name, and then `why`.
absl::Status RefuseGiven(GivenFlags flags, std::string_view why);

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
  ToolOptions Options(Progress& progress) const;

 private:
  ToolOptions options_;
  bool verbose_ = false;
};

}  // namespace fleetprof::cli
