// The tables and functions that a query sees. Those that register return a SQLite result code.
#pragma once

#include "query/virtual_table.h"

namespace fleetprof::sql {

const SqlTable& EventsSchema();
VirtualTable EventsTable(Context& context);

const SqlTable& ArgumentsSchema();
VirtualTable ArgumentsTable(Context& context);
// arg(event_id, name)
int RegisterArgumentFunction(sqlite3* db, Context& context);

// The analysis tables, and `columns`, which describes all tables.
std::vector<VirtualTable> AnalysisTables(Context& context);

// median(x) and percentile(x, p)
int RegisterPercentiles(sqlite3* db);

}  // namespace fleetprof::sql
