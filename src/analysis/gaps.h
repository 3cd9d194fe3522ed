#pragma once

#include "analysis/summary.h"

namespace fleetprof {

// The reason for each figure that the summary lacks.
std::vector<NotMeasured> ExplainGaps(const Summary& summary, const Fleet& fleet);

// Why there are too few waits to tell who is late.
std::string WhyNoOneIsCompared(const Fleet& fleet);

}  // namespace fleetprof
