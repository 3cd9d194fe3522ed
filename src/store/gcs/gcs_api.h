#pragma once

#include <memory>

#include "store/bucket_api.h"

namespace fleetprof {

// Google Cloud Storage, set up from the environment. Credentials are found at the first request.
std::unique_ptr<BucketApi> MakeGcsApi();

}  // namespace fleetprof
