// What each op of an accelerator does.
#pragma once

#include "import/xla/instructions.h"
#include "model/label.h"

namespace fleetprof {

// An op's name in its program.
std::string_view InstructionName(const EventType& type);

// For an op of that opcode, on any kind of device.
Label LabelOfOpcode(std::string_view opcode);

// Reads the HLO of the ops whose events do not tell what they wrap. Call it before LabelDeviceOps.
void ReadWrappedOps(const Plane& plane, Instructions& instructions);

// Beside the types of a TPU's or GPU's plane, as if all were ops. They have no unit and no op yet.
std::vector<Label> LabelDeviceOps(const Plane& plane, const Instructions& instructions);

// Whether the op is a send or receive of the host that stands for a collective between TPU slices.
bool CrossesSlices(std::string_view instruction_text);

}  // namespace fleetprof
