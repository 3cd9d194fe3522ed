// From a file to the model of its host.
#pragma once

#include "model/host_model.h"
#include "store/store.h"

namespace fleetprof {

// Reads a profile and interprets it. An error's message gives the cause, but not the file's name.
// Of a file that holds several hosts, `part` is the id of one of its outline's parts.
absl::StatusOr<HostModel> ImportHost(std::shared_ptr<const FileReader> file,
                                     std::optional<int64_t> part = std::nullopt);

// The same for an XSpace that has been decoded.
absl::StatusOr<HostModel> ImportXSpace(Trace trace);

}  // namespace fleetprof
