#pragma once

#include <memory>

#include "store/bucket_api.h"

namespace fleetprof {

// Amazon S3 or a server like it, set up from the environment.
// Credentials are found at the first request.
std::unique_ptr<BucketApi> MakeS3Api();

}  // namespace fleetprof
