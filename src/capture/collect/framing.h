#pragma once

#include "base/status.h"
#include "store/store.h"

namespace fleetprof {

// Whether `bytes` is one or more protobuf fields or Riegeli chunks, of which the last ends exactly
// at the end. Only the top level is read: a few bytes for each plane or chunk of a trace.
absl::StatusOr<bool> HasWholeFraming(const ByteSource& bytes);

// Whether a profile or an archive ends as its format does, which for all but a plain XSpace or
// Riegeli file takes reading all of it. True for any other file, and for damage that no writer
// will mend.
absl::StatusOr<bool> IsWhole(const FileReader& file);

}  // namespace fleetprof
