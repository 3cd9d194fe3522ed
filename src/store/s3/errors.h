// What S3's refusals mean.
#pragma once

#include <string_view>

#include "store/bucket_errors.h"
#include "store/s3/client.h"

namespace fleetprof::s3 {

// The failed `reply` as an error for the user, with the code that Store gives its cause.
absl::Status ErrorOf(const Reply& reply, Action action, const Location& location);

// For a reply that claims success but lacks `what`.
absl::Status MalformedReplyError(const Location& location, std::string_view what);

// Whether the fault is with the credentials or their absence, not with what they are allowed.
bool RefusesCredentials(const Reply& reply);

// Whether the server found that a body is not the one that was sent.
bool IsDamagedInTransit(const ServiceError& error);

}  // namespace fleetprof::s3
