// Writes HLO text as XLA does.
#pragma once

#include <string>

#include "import/xla/hlo/module.h"

namespace fleetprof::hlo {

// "ROOT %add.1 = f32[8]{0} add(%x, %y)", with its attributes but for metadata and backend_config.
std::string ToText(const Module& module, const Instruction& instruction);

// The value in a LiteralProto of that shape. "{...}" if it is absent, or of a kind that XLA does
// not put plainly on one line.
std::string LiteralText(const Shape& shape, Message literal);

// An OpSharding: "{devices=[2,1]<=[2]}".
std::string ShardingText(Message sharding);

// "size=3x3 stride=2x2 pad=1_1x1_1"
std::string WindowText(const std::vector<WindowDimension>& window);

// "b01f_01io->b01f"
std::string DimensionLabels(const ConvolutionDimensions& numbers);

}  // namespace fleetprof::hlo
