#pragma once

#include "base/status.h"
#include "store/store.h"

namespace fleetprof {

// Why `file` did not decode, in a user's terms: empty, still growing, cut off, mangled, or some
// other kind of file. `failure` is the decoder's own error. May wait 0.2 s to see a file grow.
absl::Status Diagnose(const FileReader& file, const absl::Status& failure);

}  // namespace fleetprof
