// Reads a .xplane.pb or .xplane.riegeli file into the trace model. Its bytes tell which it is.
#pragma once

#include <memory>

#include "base/status.h"
#include "model/trace.h"
#include "store/store.h"

namespace fleetprof {

// Decodes on all cores, `chunk_size` bytes a task. The trace takes 20 bytes an event, and keeps
// `file` open for its details. An error's message gives the cause, but not the file's name.
absl::StatusOr<Trace> ReadXSpace(std::shared_ptr<const FileReader> file,
                                 size_t chunk_size = 512 << 10);

}  // namespace fleetprof
