// How a table's cells read, for the forms that people read: a terminal's text and Markdown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/table.h"

namespace fleetprof {

// The indexes of the columns of that rank or a higher one.
std::vector<size_t> ShownColumns(const Table& table, TableColumn::Rank lowest);

// Text stands on the left, and figures on the right.
inline bool AlignsLeft(Unit unit) { return unit == Unit::kText || unit == Unit::kLongText; }

// Printable, with its unit, and "-" for no value.
std::string CellText(const Cell& cell, Unit unit);

// How many levels the cell is indented. A tree shows in its first column of long text.
size_t IndentOf(const Table& table, size_t row, size_t column);

// About `kept` bytes of each end with "..." between them, or all of it if that is no longer.
// Kernel names run to thousands of characters, and differ at both ends.
std::string Abridged(std::string_view utf8, size_t kept);

}  // namespace fleetprof
