#pragma once

#include <functional>
#include <string_view>

#include "base/status.h"

namespace fleetprof {

// Visits every instruction in a serialised HloProto, building nothing. Computations count from 0.
// The views point into `hlo_proto`. DATA_LOSS if it is malformed.
absl::Status VisitOpcodes(std::string_view hlo_proto,
                          const std::function<void(std::string_view name, std::string_view opcode,
                                                   uint32_t computation)>& visit);

}  // namespace fleetprof
