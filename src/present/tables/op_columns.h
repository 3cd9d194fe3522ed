// What the tables about ops have in common. Each run of columns comes with its cells.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "analysis/host/rates.h"
#include "table/table.h"

namespace fleetprof {

// Why such a table is empty.
inline constexpr char kNoDeviceOps[] = "no op ran on an accelerator or in a compiled program";

template <typename List>
void Extend(List& list, std::initializer_list<typename List::value_type> more) {
  list.insert(list.end(), more);
}

// From `self_us` to `mean_us`. `each` is what a row counts: "call" or "execution". The other two
// are the meanings of its share and its cumulative share.
void AddTimeColumns(const std::string& each, const char* share, const char* cumulative,
                    std::vector<TableColumn>& columns);
void AddTimeCells(const OpTotals& totals, const Cell& share, const Cell& cumulative, Cells& row);

// From `flops` to `gb_per_s`.
void AddWorkColumns(const std::string& each, std::vector<TableColumn>& columns);
void AddWorkCells(const OpWork& work, const Rates& rates, Cells& row);

TableColumn IntensityColumn();
TableColumn BoundByColumn();

// No value where neither FLOPs nor bytes are known.
Cell EstimatedCell(const OpWork& work);

}  // namespace fleetprof
