// The parts of a step, as the last columns of a table.
#pragma once

#include "analysis/host/breakdown.h"
#include "model/numbers.h"
#include "table/table.h"

namespace fleetprof {

inline std::vector<TableColumn> WithBreakdownColumns(std::vector<TableColumn> columns) {
  for (const BreakdownPart& part : kBreakdownParts) {
    columns.push_back(
        {std::string(part.key) + "_ms", Unit::kMilliseconds, std::string(part.meaning)});
  }
  return columns;
}

inline Cell PeriodCell(const Step& step) {
  return step.has_period ? Cell(ToMs(step.window.length())) : Cell();
}

// `times` is null where there are no ops.
inline Cells WithBreakdown(Cells row, const Breakdown* times) {
  for (const BreakdownPart& part : kBreakdownParts) {
    row.push_back(times == nullptr ? Cell() : Cell(times->*part.time));
  }
  return row;
}

}  // namespace fleetprof
