#pragma once

#include "store/bucket_api.h"

namespace fleetprof {

// Writes the content of exactly that version of `object` into the empty file `fd`, verified
// against its checksum and unpacked if it is stored as gzip. ABORTED if the version is gone, and
// RESOURCE_EXHAUSTED if it passes its ExpansionLimit.
absl::Status Download(BucketApi& api, const FileInfo& object, int fd);

}  // namespace fleetprof
