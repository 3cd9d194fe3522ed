#pragma once

#include <vector>

#include "analysis/job/summary.h"
#include "table/document.h"

namespace fleetprof::cli {

// The report's lines on the devices, their FLOP/s and their memory. What is not known has no line.
std::vector<Fact> HardwareFacts(const Summary& summary, const ModelWork& work);

}  // namespace fleetprof::cli
