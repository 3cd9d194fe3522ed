#pragma once

#include <string_view>

#include "capture/capture.h"
#include "server/capture_policy.h"

namespace fleetprof {

// The plan that the body of POST /api/capture asks for, less its directories. It can dial only the
// addresses that `policy` admitted just now. PERMISSION_DENIED if that refuses any host; a name
// that does not resolve fails only its host, later.
absl::StatusOr<CapturePlan> ParseCaptureRequest(std::string_view body, const CapturePolicy& policy,
                                                const NameResolver& resolve);

}  // namespace fleetprof
