#pragma once

#include <string>

#include "session/report.h"

namespace fleetprof::cli {

// The report for a terminal. Its first line is the finding.
std::string ReportText(const Report& report);

}  // namespace fleetprof::cli
