#pragma once

#include <algorithm>
#include <cstddef>

#include "base/parallel.h"

namespace fleetprof {

// As ParallelFor, for calls too short to be handed out one at a time.
template <typename Body>
void ParallelForBlocks(size_t count, const Body& body) {
  constexpr size_t kBlock = 512;
  ParallelFor((count + kBlock - 1) / kBlock, [&](size_t block) {
    for (size_t i = block * kBlock; i < std::min(count, (block + 1) * kBlock); ++i) body(i);
  });
}

}  // namespace fleetprof
