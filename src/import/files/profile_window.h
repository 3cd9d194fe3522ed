// When an XSpace or Riegeli file was captured, however it is packed or stored.
#pragma once

#include "import/xplane/capture_window.h"

namespace fleetprof {

// As ReadCaptureWindow. A packed file is first unpacked into the disk cache.
absl::StatusOr<std::optional<CaptureWindow>> ReadProfileWindow(
    std::shared_ptr<const FileReader> file);

// The same, with no download unless its name says that it is packed. DATA_LOSS also for an object
// that cannot be read in parts.
absl::StatusOr<std::optional<CaptureWindow>> ReadProfileWindow(const FileInfo& file);

}  // namespace fleetprof
