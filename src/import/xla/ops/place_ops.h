// Relates compiled ops and kernels to the code that the user wrote.
#pragma once

#include <span>
#include "base/expansion.h"
#include "import/xla/program_library.h"
#include "model/op_facts.h"

namespace fleetprof {

// Fills in each op's layer, title, data type, waste and the user's source line. `devices` lie
// beside the facts, and are the kinds of plane that run them. An op with no name has no event, and
// is left. An error if their texts overdraw the `allowance`.
absl::Status PlaceOps(const HostPrograms& programs, std::span<const Plane::Kind> devices,
                      std::span<OpFacts> facts, TextAllowance& allowance);

}  // namespace fleetprof
