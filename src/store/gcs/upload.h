#pragma once

#include "store/gcs/client.h"
#include "store/store.h"

namespace fleetprof::gcs {

// As BucketApi::Write: one request for small content, and a resumable upload for large.
absl::Status Upload(Client& client, const Location& object, const ByteSource& content,
                    IfExists if_exists);

}  // namespace fleetprof::gcs
