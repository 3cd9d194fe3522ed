// The reasons why a bucket cannot be used, in the same words for every service and command.
#pragma once

#include <string_view>

#include "base/status.h"
#include "store/location.h"

namespace fleetprof {

// `detail` is the service's or the client's own account of the cause, with its remedy.

absl::Status NoCredentialsError(const Location& location, std::string_view detail);
// `action` is "list", "read", "write" or "delete".
absl::Status AccessDeniedError(const Location& location, std::string_view action,
                               std::string_view identity, std::string_view detail);
absl::Status NoSuchBucketError(const Location& location);
absl::Status UnreachableError(const Location& location, std::string_view detail);

}  // namespace fleetprof
