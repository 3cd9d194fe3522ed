// Turns a JSON copy of a profile back into the form that its importer reads.
#pragma once

#include "import/copies/copy_layout.h"

namespace fleetprof {

// Both write one host's part of `file` to `fd`, for the disk cache. What `file` has lost is in the
// result's warnings.
absl::Status WriteAsXSpace(const FileReader& file, const CopyLayout& layout, int fd);
absl::Status WriteAsKineto(const FileReader& file, const CopyLayout& layout, int fd);

// JAX's and TensorFlow's trace.json, or one host of an export, in the form of the profile that it
// was made from. It lies in the disk cache, so each version of a file is rewritten once.
absl::StatusOr<std::unique_ptr<FileReader>> OpenOriginalForm(const FileReader& file,
                                                             TraceWriter writer,
                                                             std::optional<int64_t> part);

}  // namespace fleetprof
