// When a profile was captured, found without reading it all.
#pragma once

#include <cstdint>
#include <optional>

#include "store/store.h"

namespace fleetprof {

// By the host's own clock.
struct CaptureWindow {
  int64_t start_unix_ns = 0;  // Positive.
  int64_t stop_unix_ns = 0;   // Not before the start; or 0, if only the start is recorded.

  bool has_stop() const { return stop_unix_ns != 0; }
  bool operator==(const CaptureWindow&) const = default;
};

// Whether two hosts may have been capturing at one moment, given that their clocks differ a little.
bool MayOverlap(const CaptureWindow& a, const CaptureWindow& b);

// Nothing if the file is whole and does not tell. DATA_LOSS if it is empty, cut off or no profile;
// any other error means that the bytes could not be read. Of an XSpace it reads the end, or else
// the start of each plane; and of a Riegeli file the chunks at both ends.
absl::StatusOr<std::optional<CaptureWindow>> ReadCaptureWindow(const FileReader& file);

}  // namespace fleetprof
