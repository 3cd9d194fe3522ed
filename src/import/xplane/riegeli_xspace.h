// A .xplane.riegeli file, whose records are partial XSpaces.
#pragma once

#include <memory>

#include "store/store.h"

namespace fleetprof::xspace {

// The output of a Merger that was given the file's records. It lies in the disk cache, so that
// arguments can be read by offset, and each version of a file is unpacked once.
absl::StatusOr<std::unique_ptr<FileReader>> OpenMerged(const FileReader& riegeli_file);

}  // namespace fleetprof::xspace
