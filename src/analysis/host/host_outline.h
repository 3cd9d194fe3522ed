#pragma once

#include "analysis/host/host_summary.h"

namespace fleetprof {

// The part of a summary that takes little time: all up to its `steps`. The rest is left empty.
HostSummary Outline(std::string name, const Trace& trace, const Labels& labels);

}  // namespace fleetprof
