#pragma once

#include <string>

#include "session/report.h"
#include "table/document.h"

namespace fleetprof::cli {

// The report for a reader. It opens with the finding. `limit` is the most rows of each table.
Document ReportDocument(const Report& report, const ModelWork& work, std::optional<size_t> limit);

// The sentence for rows that --limit drops.
std::string LeftOutNote(size_t dropped, size_t rows);

}  // namespace fleetprof::cli
