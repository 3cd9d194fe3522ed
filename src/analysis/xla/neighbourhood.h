// Walks a program's graph around one op.
#pragma once

#include <vector>

#include "import/xla/hlo/module.h"

namespace fleetprof {

// A get-tuple-element does no work, so these look through it to the op on its other side.

// In the order of its operands, with any repeats.
std::vector<uint32_t> ProducersOf(const hlo::Module& module, uint32_t op);

struct Neighbour {
  int distance;  // Negative for what feeds the op, and positive for what it feeds.
  uint32_t op;

  auto operator<=>(const Neighbour&) const = default;
};

// The op and all within `depth` of it in its computation, in the order in which data flows.
std::vector<Neighbour> NeighboursOf(const hlo::Module& module, uint32_t op, int depth);

// The computations that the op calls, directly or not, with callers before their callees.
std::vector<uint32_t> CalleesOf(const hlo::Module& module, const hlo::Instruction& op);

}  // namespace fleetprof
