#include "store/gcs/gcs_api.h"

namespace fleetprof {

std::unique_ptr<BucketApi> MakeGcsApi() { return nullptr; }

}  // namespace fleetprof
