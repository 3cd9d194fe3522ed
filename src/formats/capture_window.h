// When a profile was captured, found without reading it all.
#pragma once

#include <cstdint>
#include <optional>

#include "store/store.h"

namespace fleetprof {

// By the host's own clock. Both are positive, and in order.
struct CaptureWindow {
  int64_t start_unix_ns = 0;
  int64_t stop_unix_ns = 0;

  bool operator==(const CaptureWindow&) const = default;
};

// Nothing if the file does not tell, which includes one that is damaged or no profile. An error
// means that the bytes could not be read. Of an XSpace it reads the start of each plane, and of a
// Riegeli file the chunks at both ends.
absl::StatusOr<std::optional<CaptureWindow>> ReadCaptureWindow(const FileReader& file);

}  // namespace fleetprof
