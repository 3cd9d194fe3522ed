#pragma once

#include "analysis/job/summary.h"

namespace fleetprof {

// The reason for each figure that the summary lacks.
std::vector<NotMeasured> ExplainGaps(const Summary& summary, const Job& job);

// Why there are too few waits to tell who is late.
std::string WhyNoOneIsCompared(const Job& job);

// The summary's gaps, and those of what was asked for with `work`.
std::vector<NotMeasured> ExplainGaps(const Summary& summary, const ModelWork& work);

}  // namespace fleetprof
