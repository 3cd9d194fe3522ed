// A table, or some of its rows, for a reader that formats the cells itself.
#pragma once

#include <span>
#include <string>

#include "table/table.h"

namespace fleetprof {

// A list of {"name", "unit", "meaning", "detail"}.
std::string ColumnsToJson(std::span<const TableColumn> columns);

// {"columns", "rows"}, which the viewer's DataTable shows.
std::string ToDescribedJson(const Table& table);

// As for a whole table, but of the rows with these indexes, in this order.
std::string ToCsv(const Table& table, std::span<const size_t> rows);
std::string ToJson(const Table& table, std::span<const size_t> rows);

}  // namespace fleetprof
