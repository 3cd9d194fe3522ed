// What the tables about ops have in common. Each run of columns comes with its cells.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "analysis/host/op_totals.h"
#include "analysis/host/rates.h"
#include "present/tables/definition.h"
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

// `layer` and `pass`, of one op.
void AddLayerColumns(std::vector<TableColumn>& columns);
void AddLayerCells(const Layer& layer, Cells& row);

TableColumn IntensityColumn();
TableColumn BoundByColumn();
TableColumn InputsColumn(TableColumn::Rank rank);

// No value where neither FLOPs nor bytes are known.
Cell EstimatedCell(const OpWork& work);

using HostOpsParts = std::span<const HostPart<HostOps>>;

// Whether an op could use tensor cores. With no sign of that, a kernel of unknown kind still might.
inline Cell EligibleCell(bool multiplies_matrices, bool is_unknown) {
  return multiplies_matrices || !is_unknown ? Cell(multiplies_matrices) : Cell();
}

// The job's own ops: the devices', or else those that the framework runs on the CPU.
inline const std::vector<SessionOps::Entry>& OpsOfJob(const SessionOps& ops) {
  return ops.on_devices.empty() ? ops.on_hosts : ops.on_devices;
}

// No value for an op outside any program.
inline Cell ProgramIdCell(const Op& key) {
  return key.program_id ? Cell(std::to_string(*key.program_id)) : Cell();
}

}  // namespace fleetprof
