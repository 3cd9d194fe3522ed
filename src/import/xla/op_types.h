// Some types of event stand for several ops, or for none. This makes each stand for one.
#pragma once

#include "import/xla/instructions.h"

namespace fleetprof {

// Gives each kernel of a command buffer the op that it runs, or else none. Gives the ops of a
// SparseCore the op that started them as their scope. Leaves an eager call its op only if the
// profile holds no event for that op itself. An error leaves the SparseCores' ops without a scope.
absl::Status RefineOpTypes(Trace& trace, Instructions& instructions);

}  // namespace fleetprof
