#pragma once

#include <string>
#include "analysis/job/summary.h"

namespace fleetprof::cli {

// The report's lines on the devices, their FLOP/s and their memory. What is not known has no line.
std::string HardwareLines(const Summary& summary, const ModelWork& work);

}  // namespace fleetprof::cli
