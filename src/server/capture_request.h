#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/capture.h"
#include "capture/routes/own_cluster.h"
#include "server/capture_policy.h"

namespace fleetprof {

struct CaptureRequest {
  CapturePlan plan;                  // Less its directories.
  std::vector<std::string> notices;  // About pods that were left out.
};

// What the body of POST /api/capture asks for. A selector's pods are listed in `cluster`. The plan
// can dial only the addresses that `policy` admitted just now. PERMISSION_DENIED if that refuses
// any host; a name that does not resolve, or a pod that is not running, fails only its host, later.
absl::StatusOr<CaptureRequest> ParseCaptureRequest(
    std::string_view body, const CapturePolicy& policy, const NameResolver& resolve,
    const std::optional<routes::OwnCluster>& cluster = std::nullopt);

}  // namespace fleetprof
