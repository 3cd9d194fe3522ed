// What fills a device's memory, in the user's terms.
#pragma once

#include <map>
#include <string>
#include "analysis/host/memory_peak.h"
#include "analysis/xla/program_memory.h"

namespace fleetprof {

// Bytes at a peak, by kind and then by layer. The layer is empty where none is known.
using MemoryUse = std::map<MemoryKind, std::map<std::string, uint64_t>>;

// It adds up to the space's peak.
MemoryUse UseAtPeak(const hlo::Module& module, const MemorySpace& space);

// It adds up to the allocator's peak, if its blocks do.
MemoryUse UseAtPeak(const MemoryPeak& peak);

}  // namespace fleetprof
