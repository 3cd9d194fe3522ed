// Finds all-gathers that a sharding constraint forced, and that no op needs.
#pragma once

#include <optional>
#include <string_view>
#include "import/xla/hlo/module.h"
#include "model/waste.h"

namespace fleetprof {

// For an all-gather, or either half of one. It is waste if each device only cuts its own part out
// of the result again, or if it is named after a constraint and feeds no product or kernel.
std::optional<Waste> WasteOfGather(const hlo::Module& module, const hlo::Instruction& gather);

// Where only the framework's name for it is known.
std::optional<Waste> WasteOfNamedGather(std::string_view framework_op);

}  // namespace fleetprof
