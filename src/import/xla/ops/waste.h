// Finds the ops that a compiled program could do without. docs/waste.md has the rules.
#pragma once

#include <optional>
#include "import/xla/hlo/module.h"
#include "model/op_facts.h"
#include "model/trace.h"

namespace fleetprof {

// `device` is the kind of plane that runs the instruction; a host's for XLA's CPU devices.
std::optional<Waste> WasteOf(const hlo::Module& module, const hlo::Instruction& instruction,
                             Plane::Kind device);

// For a TPU's op whose program the file lacks. Its text shows only some kinds.
std::optional<Waste> WasteInText(const OpFacts& op);

}  // namespace fleetprof
