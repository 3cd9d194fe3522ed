// From a file to the model of its host.
#pragma once

#include "model/host_model.h"
#include "store/store.h"

namespace fleetprof {

// Reads a profile and interprets it. An error's message gives the cause, but not the file's name.
absl::StatusOr<HostModel> ImportHost(std::shared_ptr<const FileReader> file);

// The same for an XSpace that has been decoded.
absl::StatusOr<HostModel> ImportXSpace(Trace trace);

}  // namespace fleetprof
