#include "store/s3/s3_api.h"

namespace fleetprof {

std::unique_ptr<BucketApi> MakeS3Api() { return nullptr; }

}  // namespace fleetprof
