// Reads the memory events of TensorFlow's and XLA's allocators.
#pragma once

#include "base/status.h"
#include "model/allocators.h"
#include "model/host_model.h"

namespace fleetprof {

// In order of name. It reads again only the threads that have memory events.
absl::StatusOr<std::vector<Allocator>> ReadAllocators(const Trace& trace);

// As Importer::OutlineMemory. XLA's allocators record no failure.
absl::StatusOr<MemoryOutline> OutlineMemory(const HostModel& model);

}  // namespace fleetprof
