// How much memory the process may hold, and the allocator that keeps it to that.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fleetprof {

// Unless it is set, three quarters of what the container, or else the machine, has.
uint64_t MemoryLimit();
void SetMemoryLimit(uint64_t bytes);

// The program's operator new and delete. Blocks come from malloc until memory nears the limit, and
// then from a SpillFile, so no code has to know whether its data fits. Null if there is no memory.
void* AllocateWithinLimit(size_t size);
void ReleaseWithinLimit(void* block);

}  // namespace fleetprof
