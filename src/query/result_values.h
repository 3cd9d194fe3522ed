// What every form of a query's result takes from SQLite.
#pragma once

#include <sqlite3.h>

#include <string>
#include <vector>

#include "table/table.h"

namespace fleetprof::sql {

// A repeated name gets a number, as in name:2, since a row object has room for only one of each.
std::vector<std::string> ColumnNamesOf(sqlite3_stmt* statement);

// The text or blob in the current row, as valid UTF-8.
std::string TextIn(sqlite3_stmt* statement, int column);

// A name such as `total_us` tells the unit. An expression such as `1000 * total_us` does not.
Unit UnitOfNumbers(std::string_view name);

}  // namespace fleetprof::sql
