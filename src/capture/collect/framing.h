#pragma once

#include "base/status.h"
#include "store/store.h"

namespace fleetprof {

// Whether `bytes` is one or more protobuf fields or Riegeli chunks, of which the last ends exactly
// at the end. Only the top level is read: a few bytes for each plane or chunk of a trace.
absl::StatusOr<bool> HasWholeFraming(const ByteSource& bytes);

}  // namespace fleetprof
