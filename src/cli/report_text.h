#pragma once

#include <string>

#include "session/report.h"

namespace fleetprof::cli {

// The report for a terminal. Its first line is the finding.
// `limit` is the most rows of each table.
std::string ReportText(const Report& report, const ModelWork& work = {},
                       std::optional<size_t> limit = {});

// The sentence for rows that --limit drops.
std::string LeftOutNote(size_t dropped, size_t rows);

}  // namespace fleetprof::cli
